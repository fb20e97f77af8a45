#include "shells/cli/command.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "core/base/text.h"

namespace understudy {

std::string Arguments::Value(std::string_view option) const {
  const auto values = options.find(option);
  return values == options.end() ? "" : values->second.back();
}

int Complain(int exit_status, std::string_view message) {
  std::fputs(Cat("understudy: ", Printable(message), "\n").c_str(), stderr);
  return exit_status;
}

int Complain(int exit_status, const absl::Status& status) {
  return Complain(exit_status, std::string(status.message()));
}

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  std::_Exit(
      Complain(kExitFailed, "cannot write to stdout: " + std::generic_category().message(errno)));
}

}  // namespace understudy
