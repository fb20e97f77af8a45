// Hands a target to libFuzzer, which takes an uncaught exception for a crash.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "core/base/text.h"
#include "shells/testing/fuzz/target.h"

// The seeds are code, so libFuzzer can read them only once they are written into its corpus.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const corpus = std::getenv("UNDERSTUDY_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : understudy::fuzz::Seeds()) {
    std::ofstream(understudy::Cat(corpus, "/seed-", ++number), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  understudy::fuzz::Exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
