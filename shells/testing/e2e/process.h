// Starts programs for a test, and looks at processes from outside.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace understudy::test {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct Command {
  Words arguments;         // The first is the program's path.
  std::string folder;      // To run in.
  Words environment = {};  // NAME=VALUE; these win over the test's own.
};

// A child in its own process group, with default signal handling. Killed on destruction.
class Process {
 public:
  // Takes over the three descriptors, which become the child's standard streams.
  Process(const Command& command, int input, int output, int errors);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int number);
  // The exit status, or 128 plus the signal that ended it; nothing while it runs.
  std::optional<int> Status();
  int Wait();

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

// Runs the command to its end, with a file that holds `input` as its stdin.
Outcome RunToEnd(const Command& command, const std::string& input = "");

// Opens a file to capture a stream in.
int OpenCapture(const std::string& path);

// A zombie does not count: in a container, nobody may be reaping orphans.
bool IsRunning(pid_t pid);
size_t PeakMemoryBytes(pid_t pid);
size_t AnonymousMemoryBytes(pid_t pid);

}  // namespace understudy::test
