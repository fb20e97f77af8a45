// One test for each file in testdata/scenarios. With --rewrite, the files get the core's actions.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/text.h"
#include "shells/testing/kinds/kinds.h"
#include "shells/testing/scenario/script.h"

namespace understudy::scenario {
namespace {

bool rewrite = false;

// `bazel run` names the source tree; `bazel test` starts among the test's own copies.
std::filesystem::path Folder() {
  const char* workspace = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  return std::filesystem::path(workspace != nullptr ? workspace : "") / "testdata/scenarios";
}

std::vector<std::string> Files() {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(Folder())) {
    if (entry.path().extension() == ".txt") {
      files.push_back(entry.path().lexically_relative(Folder()));
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string TestName(const testing::TestParamInfo<std::string>& file) {
  std::string name = std::filesystem::path(file.param).replace_extension();
  std::replace(name.begin(), name.end(), '/', '_');
  return name;
}

std::string FirstDifference(const std::string& expected, const std::string& actual) {
  const std::vector<std::string_view> left = Lines(expected);
  const std::vector<std::string_view> right = Lines(actual);
  const auto [wanted, got] = std::mismatch(left.begin(), left.end(), right.begin(), right.end());
  return Cat("Line ", wanted - left.begin() + 1,
             "\n  expected: ", wanted == left.end() ? "" : *wanted,
             "\n  actual:   ", got == right.end() ? "" : *got);
}

class Scenarios : public testing::TestWithParam<std::string> {};

TEST_P(Scenarios, ShowWhatTheCoreDoes) {
  const std::filesystem::path path = Folder() / GetParam();
  std::stringstream script;
  script << std::ifstream(path).rdbuf();
  const Performance performance = Perform(script.str());
  for (const std::string& problem : performance.problems) {
    ADD_FAILURE() << path.string() << ":" << problem;
  }
  if (rewrite) {
    EXPECT_TRUE(std::ofstream(path) << performance.text << std::flush) << "cannot write " << path;
  } else if (script.str() != performance.text) {
    ADD_FAILURE() << path.string() << " expects other actions. If the change is meant, run\n"
                  << "  bazel run //shells/testing/scenario:scenario_test -- --rewrite\n"
                  << FirstDifference(script.str(), performance.text);
  }
}

TEST(AllScenarios, HaveEveryKindOfEvent) {
  for (const std::string& file : Files()) {
    std::stringstream script;
    script << std::ifstream(Folder() / file).rdbuf();
    Perform(script.str());
  }
  EXPECT_EQ(kinds::NeverSeen("testdata/scenarios"), "");
}

INSTANTIATE_TEST_SUITE_P(Core, Scenarios, testing::ValuesIn(Files()), TestName);

}  // namespace
}  // namespace understudy::scenario

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  understudy::scenario::rewrite = argc > 1 && std::string(argv[1]) == "--rewrite";
  return RUN_ALL_TESTS();
}
