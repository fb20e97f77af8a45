// A conversation with a server that we have started.
#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/settings.h"
#include "shells/check/conversation.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/line_writer.h"
#include "shells/process/child.h"
#include "shells/secrets/secrets.h"

namespace understudy {

class ProcessConversation final : public Conversation {
 public:
  ProcessConversation(Child child, ChildRole role, const Settings& settings, Secrets secrets);

  // A worker is stopped as a client would stop it. Anything else is killed.
  ~ProcessConversation() override;

  void Send(const SharedText& line) override { writer_.AddLine(line); }
  std::optional<Frame> Await(Clock::time_point deadline) override;
  std::optional<std::string> ExitReason() const override;
  bool succeeded() const {
    const std::optional<Child::Exit> exit = child_.FindExit();
    return exit && exit->code == 0 && exit->signal == 0;
  }

  std::string errors() const override;
  std::vector<std::string> noise() const override { return noise_; }
  LastWords last_words() const override { return last_words_; }

 private:
  std::optional<Frame> TakeResponse();
  void Sort(const Line& line);
  void Exchange();

  Child child_;
  Secrets secrets_;
  std::optional<StopTimes> stop_times_;  // Empty if it is killed outright.
  std::deque<Frame> frames_;
  bool has_printed_frame_ = false;
  LineWriter writer_;
  LineReader reader_;
  TextReader error_reader_;
  OutputTail errors_;
  std::vector<std::string> notable_;  // The first line of those, and the last few complaints.
  LastWords last_words_;
  std::vector<std::string> noise_;
  bool output_ended_ = false;
  bool errors_ended_ = false;
  bool over_ = false;
};

}  // namespace understudy
