#include "shells/process/program.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

TEST(ProgramTest, IsFoundWhereExecvpWouldFindIt) {
  const test::TempFolder folder;
  folder.WriteProgram("bin/server", "");
  folder.MakeFolder("src/server");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.Path("bin"));
  EXPECT_TRUE(CanBeFound({{"server"}, {"PATH=../src:../bin"}}));
  EXPECT_FALSE(CanBeFound({{"server"}, {"PATH=../src"}}));
  EXPECT_TRUE(CanBeFound({{"server"}, {"PATH="}}));
  std::filesystem::current_path(before);
}

}  // namespace
}  // namespace understudy
