#include "shells/testing/e2e/wait.h"

#include <poll.h>

#include <chrono>
#include <cstdlib>
#include <stdexcept>

namespace understudy::test {

void WaitUntil(const std::string& what, const std::function<bool()>& condition,
               const std::function<void()>& idle) {
  const char* const patience = std::getenv("UNDERSTUDY_TEST_PATIENCE");
  const auto deadline = std::chrono::steady_clock::now() +
                        std::chrono::seconds(patience != nullptr ? std::stoi(patience) : 90);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("gave up waiting until " + what);
    }
    if (idle) {
      idle();
    } else {
      poll(nullptr, 0, 2);
    }
  }
}

}  // namespace understudy::test
