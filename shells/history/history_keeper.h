// Keeps a session's history on disk as it goes, so that even SIGKILL loses only its last moment.
//
// It writes off the loop, and only after something has happened. A disk that is full or slow costs
// the session nothing but its history.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>

#include "shells/history/history_file.h"
#include "shells/history/session_log.h"
#include "shells/platform/loop.h"
#include "shells/supervisor/log_sink.h"

namespace understudy {

class HistoryKeeper final : public Observer {
 public:
  HistoryKeeper(Loop& loop, std::string folder, SessionLog& session_log,
                std::function<v1::Status()> status, LogSink& log);

  void OnStep(const Event& event, const std::vector<Action>& actions) override;
  void OnCommandOutput(std::string_view lines) override;
  // Waits up to a second for the disk.
  void Finish(int exit_status);

  // Waits up to half a second for the disk.
  void Bequeath(v1::HandOver& hand_over);
  void TakeOver(const v1::HandOver& hand_over) { file_->TakeOver(hand_over); }

 private:
  void WriteBy(Instant latest);
  void WakeBy(Instant latest);
  void OnDue();
  // Returns false if the last write is still under way after `patience`.
  bool AwaitWrite(Duration patience);
  void StartWrite(std::optional<int> exit_status);

  Loop& loop_;
  SessionLog& session_log_;
  std::function<v1::Status()> status_;
  LogSink& log_;
  std::shared_ptr<HistoryFile> file_;  // The writing thread's, for as long as that runs.
  std::future<absl::Status> writing_;
  uint64_t next_event_ = 0;
  uint64_t next_line_ = 0;
  bool behind_ = false;  // The disk lacks something.
  bool warned_ = false;
  Instant not_before_{};
  Deadline due_;
  Timer timer_;
};

}  // namespace understudy
