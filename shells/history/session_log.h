// A session's two histories: its events, and all that went to its stderr.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "proto/history.pb.h"
#include "shells/history/history.h"
#include "shells/supervisor/observer.h"

namespace understudy {

class SessionLog final : public Observer {
 public:
  void OnStep(const Event& event, const std::vector<Action>& actions) override;
  void OnCommandOutput(std::string_view lines) override;

  // For one of many sessions. It adds to the same histories, with `label` before each line of ours.
  SessionLog Branch(std::string label) const;

  v1::HistoryRecord Copy() const;
  void Restore(const v1::HistoryRecord& copy);

  History& events() { return *events_; }
  History& lines() { return *lines_; }

 private:
  // A worker's last words, in case it crashes.
  struct Tail {
    std::deque<History::Entry> entries;
    size_t bytes = 0;
    bool exited_cleanly = false;
  };

  void OnLog(const action::Log& line, bool left_calls);
  void OnOutput(WorkerId worker, const SharedText& lines);

  std::shared_ptr<History> events_ = std::make_shared<History>(1024, Kibibytes(512));
  std::shared_ptr<History> lines_ = std::make_shared<History>(4096, Kibibytes(256));
  std::string label_;
  std::map<WorkerId, Tail> tails_;
};

}  // namespace understudy
