// The client's end of a session with a running program.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "shells/testing/e2e/process.h"
#include "shells/testing/e2e/temp_folder.h"

namespace understudy::test {

enum class Transport { kPipes, kSocket, kTerminal };

struct Streams {
  Transport transport = Transport::kPipes;
  bool read_stderr = true;  // If not, stderr is a pipe that fills up.
};

// Has no thread: the program's output is read while the test sends or waits. Ids are JSON text,
// so `1` and `"1"` differ.
class Session {
 public:
  explicit Session(const Command& command, Streams streams = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Process& process() { return *process_; }

  // The handshake; returns the response to `initialize`.
  std::string Initialize();
  // The entries of every page of the tool list.
  Words ListTools();
  // Returns the response.
  std::string Ask(const std::string& method, const std::string& params = "{}");
  std::string Call(const std::string& tool, const std::string& tag = "", const Words& script = {});
  // Return the id to await.
  std::string Begin(const std::string& method, const std::string& params = "{}");
  std::string BeginCall(const std::string& tool, const std::string& tag, const Words& script = {});

  void Send(const std::string& line) { SendBytes(line + "\n"); }
  void SendBytes(const std::string& bytes);
  // Returns once the program has read all that was sent: it sends a line that is not JSON, which
  // understudy answers itself, in order, whatever the worker is doing.
  void AwaitInputRead();
  void CloseInput();
  // Like a client that has gone away.
  void CloseOutput();
  // Like a client that is busy: from now on, waiting reads nothing. `false` resumes.
  void PauseReading(bool paused) { paused_ = paused; }

  // Removes and returns the oldest response with this id.
  std::string Await(const std::string& id);
  // The first message with this method, whenever it came.
  std::string AwaitMessage(const std::string& method);
  void AwaitStderr(const std::string& text);
  void WaitUntil(const std::string& what, const std::function<bool()>& condition);
  // Reads the output to its end, and returns the exit status.
  int AwaitExit();

  // Every line received, in order.
  const Words& lines() const { return lines_; }
  Words Messages(const std::string& method) const;
  // The responses that no Await has taken.
  Words UnclaimedResponses() const;
  void ForgetResponses() { responses_.clear(); }
  std::string Stderr() const { return captures_.Read("stderr"); }

 private:
  void Pump(bool until_writable);

  TempFolder captures_;
  Transport transport_;
  int input_ = -1;
  int output_ = -1;
  int unread_stderr_ = -1;
  std::unique_ptr<Process> process_;
  bool paused_ = false;
  int next_id_ = 1000;  // Smaller ones are left for tests to choose.
  std::string partial_line_;
  Words lines_;
  std::multimap<std::string, std::string> responses_;
};

}  // namespace understudy::test
