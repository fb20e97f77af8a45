#include "shells/watch/bytecode.h"

#include <gtest/gtest.h>

#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

TEST(BytecodeTest, RemovesOnlyThatOfTheSavedFile) {
  const test::TempFolder folder;
  for (const char* name :
       {"tools.cpython-311.pyc", "tools.cpython-312.opt-1.pyc", "tools2.cpython-311.pyc"})
    folder.Write(std::string("__pycache__/") + name, "code");
  StaleBytecode stale;
  stale.OnSaved(folder.Write("tools.py"));
  stale.Remove();
  EXPECT_EQ(folder.Read("__pycache__/tools.cpython-311.pyc"), "");
  EXPECT_EQ(folder.Read("__pycache__/tools.cpython-312.opt-1.pyc"), "");
  EXPECT_EQ(folder.Read("__pycache__/tools2.cpython-311.pyc"), "code");
}

}  // namespace
}  // namespace understudy
