// The fixture for black-box tests of the understudy binary in front of the scripted server, whose
// settings and steps are listed in testdata/servers/scripted_server.cc.
//
// Run a test from Bazel, or by hand with bazel-bin as the working folder.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "shells/testing/e2e/messages.h"
#include "shells/testing/e2e/process.h"
#include "shells/testing/e2e/session.h"
#include "shells/testing/e2e/temp_folder.h"
#include "shells/testing/e2e/wait.h"

namespace understudy::test {

std::string UnderstudyPath();
std::string ServerPath();

// Programs run in a new folder, so tests name files by relative paths, and have an admin folder of
// their own. At the end of each test, every session that still runs must exit cleanly at the end
// of its input, with no response left over, and no worker may remain.
class EndToEndTest : public ::testing::Test {
 protected:
  void TearDown() override;

  Command Understudy(const Words& arguments) const;
  // The server's command line, logging to the file that the queries below read.
  Words Server(const Words& settings = {}) const;

  Session& Launch(const Command& command, Streams streams = {});
  // A session past its handshake, whose client has listed the tools.
  Session& Open(const Command& command, Streams streams = {});
  // The same, of `understudy OPTIONS -- SERVER SETTINGS`.
  Session& Start(const Words& options = {}, const Words& settings = {});

  // The process that made each log entry that is `entry`, or begins with these words.
  std::vector<pid_t> Logged(const std::string& entry) const;
  std::vector<pid_t> Workers() const { return Logged("start"); }
  size_t Runs(const std::string& tool, const std::string& tag) const;
  // Every entry of one process, or of all.
  Words LogOf(pid_t pid = 0) const;

  void AwaitLogged(const std::string& entry, size_t times = 1) const;
  void AwaitRun(const std::string& tool, const std::string& tag) const;
  static void AwaitGone(pid_t pid);
  // So that the end of the test does not look for them.
  void ForgetWorkers() const;

  // Kills the worker that answers the session's calls, and waits for its end.
  static void CrashWorker(Session& session);
  // Calls until an answer comes from this version, and returns that answer.
  static std::string AwaitVersion(Session& session, const std::string& version);

  const TempFolder& folder() const { return folder_; }
  std::string runtime_folder() const { return private_.Path("run"); }
  std::string state_folder() const { return private_.Path("state"); }

 private:
  void CheckCleanEnd();

  TempFolder folder_;
  TempFolder private_;  // Apart, so that a test may watch all of `folder_`.
  std::vector<std::unique_ptr<Session>> sessions_;
};

}  // namespace understudy::test
