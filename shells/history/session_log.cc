#include "shells/history/session_log.h"

#include <algorithm>
#include <string>

#include "shells/history/messages.h"

namespace understudy {
namespace {

constexpr size_t kLongestTail = size_t{16} * 1024;
constexpr size_t kMostEntriesInTail = 512;

bool SettlesCalls(const Action& action) {
  const auto* line = std::get_if<action::Log>(&action);
  return line != nullptr && line->occurrence == Occurrence::kCallsSettled;
}

}  // namespace

void SessionLog::OnStep(const Event& event, const std::vector<Action>& actions) {
  for (const Action& action : actions) {
    if (const auto* line = std::get_if<action::Log>(&action)) {
      OnLog(*line, std::ranges::any_of(actions, SettlesCalls));
    } else if (const auto* output = std::get_if<action::RelayOutput>(&action)) {
      if (output->lines.size() > 0) OnOutput(output->worker, output->lines);
    }
  }
  if (const auto* exit = std::get_if<event::WorkerExited>(&event.what))
    tails_[exit->worker].exited_cleanly = exit->code == 0 && exit->signal == 0;
  if (const auto* gone = std::get_if<event::WorkerGone>(&event.what)) tails_.erase(gone->worker);
}

SessionLog SessionLog::Branch(std::string label) const {
  SessionLog branch = *this;
  branch.label_ = std::move(label);
  branch.tails_.clear();
  return branch;
}

v1::HistoryRecord SessionLog::Copy() const {
  v1::HistoryRecord copy;
  uint64_t next_event = 0;
  uint64_t next_line = 0;
  CopyEntries(*events_, next_event, *copy.mutable_events());
  CopyEntries(*lines_, next_line, *copy.mutable_log());
  return copy;
}

void SessionLog::Restore(const v1::HistoryRecord& copy) {
  const auto decode = [](const auto& stored) {
    std::vector<History::Entry> entries;
    std::ranges::transform(stored, std::back_inserter(entries), DecodeEntry);
    return entries;
  };
  events_->Restore(decode(copy.events()));
  lines_->Restore(decode(copy.log()));
}

void SessionLog::OnCommandOutput(std::string_view lines) {
  lines_->Add({std::nullopt, std::nullopt, SharedText(std::string(lines))});
}

void SessionLog::OnLog(const action::Log& line, bool left_calls) {
  const History::Entry entry{line.occurrence, line.worker, SharedText(label_ + line.message)};
  events_->Add(entry);
  History::Entry logged = lines_->Add(entry);
  if (line.occurrence != Occurrence::kWorkerLost && line.occurrence != Occurrence::kCandidateFailed)
    return;
  const auto node = tails_.extract(*line.worker);
  const Tail tail = node ? std::move(node.mapped()) : Tail();
  // A server that exits whenever it is idle would push the real crashes out.
  if (line.occurrence == Occurrence::kWorkerLost && tail.exited_cleanly && !left_calls) return;
  std::vector<History::Entry> crash(tail.entries.begin(), tail.entries.end());
  crash.push_back(std::move(logged));
  lines_->SetApart(std::move(crash));
}

void SessionLog::OnOutput(WorkerId worker, const SharedText& lines) {
  Tail& tail = tails_[worker];
  tail.entries.push_back(lines_->Add({std::nullopt, worker, lines}));
  tail.bytes += lines.size();
  while (tail.bytes - tail.entries.front().text.size() >= kLongestTail ||
         tail.entries.size() > kMostEntriesInTail) {
    tail.bytes -= tail.entries.front().text.size();
    tail.entries.pop_front();
  }
}

}  // namespace understudy
