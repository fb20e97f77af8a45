// Runs a target on its seeds and on mutations of them: the same ones every time, with any compiler.
#include <gtest/gtest.h>

#include <random>

#include "shells/testing/fuzz/target.h"

namespace understudy::fuzz {
namespace {

// The sanitised build is unoptimised, and dozens of times slower.
#ifdef __SANITIZE_ADDRESS__
constexpr int kMutants = 500;
#else
constexpr int kMutants = 10'000;
#endif

class Mutator {
 public:
  std::string Next() {
    std::string input = AnySeed();
    for (size_t edits = 1 + Below(4); edits > 0; --edits) Edit(input);
    return input;
  }

 private:
  // The standard fixes an engine's numbers, but not a distribution's.
  size_t Below(size_t count) { return engine_() % count; }

  const std::string& AnySeed() { return seeds_[Below(seeds_.size())]; }

  void Edit(std::string& input) {
    const size_t at = Below(input.size() + 1);
    const size_t length = 1 + Below(24);
    const std::string& donor = AnySeed();
    const std::string piece = donor.substr(Below(donor.size() + 1), length);
    switch (Below(5)) {
      case 0:
        input.replace(at, 1, 1, static_cast<char>(Below(256)));
        break;
      case 1:
        input.replace(at, 1, piece.substr(0, 1));
        break;
      case 2:
        input.erase(at, length);
        break;
      case 3:
        input.insert(at, piece);
        break;
      default:
        input.replace(at, piece.size(), piece);
    }
  }

  std::vector<std::string> seeds_ = Seeds();
  std::mt19937 engine_;
};

testing::AssertionResult Withstands(const std::string& input) {
  try {
    Exercise(input);
  } catch (const std::exception& error) {
    return testing::AssertionFailure()
           << error.what() << "\nInput: " << testing::PrintToString(input);
  }
  return testing::AssertionSuccess();
}

TEST(FuzzTargetTest, WithstandsItsSeedsAndNothing) {
  EXPECT_TRUE(Withstands(""));
  for (const std::string& seed : Seeds()) EXPECT_TRUE(Withstands(seed));
}

TEST(FuzzTargetTest, WithstandsMutants) {
  Mutator mutator;
  for (int count = 0; count < kMutants; ++count) ASSERT_TRUE(Withstands(mutator.Next()));
}

}  // namespace
}  // namespace understudy::fuzz
