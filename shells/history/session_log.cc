#include "shells/history/session_log.h"

#include <algorithm>
#include <string>

namespace understudy {
namespace {

constexpr size_t kLongestTail = size_t{16} * 1024;
constexpr size_t kMostEntriesInTail = 256;

}  // namespace

void SessionLog::OnStep(const Event& event, const std::vector<Action>& actions) {
  for (const Action& action : actions) {
    if (const auto* line = std::get_if<action::Log>(&action)) {
      OnLog(*line);
    } else if (const auto* output = std::get_if<action::RelayOutput>(&action)) {
      if (output->lines.size() > 0) OnOutput(output->worker, output->lines);
    }
  }
  if (const auto* gone = std::get_if<event::WorkerGone>(&event.what)) tails_.erase(gone->worker);
}

void SessionLog::OnCommandOutput(std::string_view lines) {
  lines_.Add({std::nullopt, std::nullopt, SharedText(std::string(lines))});
}

void SessionLog::OnLog(const action::Log& line) {
  const History::Entry entry{line.occurrence, line.worker, SharedText(line.message)};
  events_.Add(entry);
  History::Entry logged = lines_.Add(entry);
  if (line.occurrence != Occurrence::kWorkerLost && line.occurrence != Occurrence::kCandidateFailed)
    return;
  std::vector<History::Entry> crash;
  if (const auto tail = tails_.extract(*line.worker))
    crash.assign(tail.mapped().entries.begin(), tail.mapped().entries.end());
  crash.push_back(std::move(logged));
  lines_.SetApart(std::move(crash));
}

void SessionLog::OnOutput(WorkerId worker, const SharedText& lines) {
  Tail& tail = tails_[worker];
  tail.entries.push_back(lines_.Add({std::nullopt, worker, lines}));
  tail.bytes += lines.size();
  while (tail.bytes - tail.entries.front().text.size() >= kLongestTail ||
         tail.entries.size() > kMostEntriesInTail) {
    tail.bytes -= tail.entries.front().text.size();
    tail.entries.pop_front();
  }
}

}  // namespace understudy
