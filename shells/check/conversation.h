// A plain, blocking exchange with a server that we have started, for commands that only look at it.
#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/settings.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/line_writer.h"
#include "shells/process/child.h"
#include "shells/secrets/secrets.h"

namespace understudy {

class Conversation {
 public:
  using Clock = std::chrono::steady_clock;

  Conversation(Child child, const Settings& settings, Secrets secrets);

  // Kills the server outright, so that it cannot save stale data over that of a copy in use. A
  // container would outlive that, and is stopped in order.
  ~Conversation();

  void Send(const SharedText& line) { writer_.AddLine(line); }

  // The next response. Empty if the server ends, or `deadline` comes, first. Meanwhile it answers
  // the server's requests as a client with no capabilities would.
  std::optional<Frame> Await(Clock::time_point deadline);

  // How the server ended, if it has.
  std::optional<std::string> ExitReason() const;

  bool succeeded() const {
    const std::optional<Child::Exit> exit = child_.FindExit();
    return exit && exit->code == 0 && exit->signal == 0;
  }

  // What it printed has its secrets masked.
  std::string errors() const { return errors_.Text(); }

  // The first few lines of its stdout that were no frames.
  const std::vector<std::string>& noise() const { return noise_; }

 private:
  std::optional<Frame> TakeResponse();
  void Sort(const Line& line);
  void Exchange();

  Child child_;
  Secrets secrets_;
  Timeout stop_grace_;  // Empty if it is killed outright.
  std::deque<Frame> frames_;
  bool has_printed_frame_ = false;
  LineWriter writer_;
  LineReader reader_;
  TextReader error_reader_;
  OutputTail errors_;
  std::vector<std::string> noise_;
  bool output_ended_ = false;
  bool errors_ended_ = false;
  bool over_ = false;
};

}  // namespace understudy
