#include "core/calls/in_flight.h"

#include "core/base/check.h"

namespace understudy {
namespace {

bool IsIgnorable(const RunningCall& running) {
  const Method method = running.call.request->method;
  return (method == Method::kPing || method == Method::kDiscover) && !running.ignored;
}

}  // namespace

RunningCall& InFlight::Add(RunningCall&& running) {
  const Envelope& request = *running.call.request.operator->();
  bytes_ += running.call.request.size();
  counts_[running.worker] += running.ignored ? 0 : 1;
  writes_ += running.sent.may_write ? 1 : 0;
  running.sent.writes = writes_sent_ += running.sent.may_write ? 1 : 0;
  if (request.progress_token) ids_by_token_[RequestId(request.progress_token)] = request.id;
  if (IsIgnorable(running))
    ignorable_.emplace(std::pair(running.worker, running.offset), request.id);
  if (running.times_out)
    timeouts_.emplace(std::pair(*running.times_out, running.call.arrival), request.id);
  const auto [place, is_new] = calls_.try_emplace(request.id, std::move(running));
  UNDERSTUDY_CHECK(is_new);
  return place->second;
}

RunningCall InFlight::Take(const RequestId& id) {
  auto node = calls_.extract(id);
  UNDERSTUDY_CHECK(!node.empty());
  RunningCall& running = node.mapped();
  if (running.times_out) SetTimeout(running, std::nullopt);
  bytes_ -= running.call.request.size();
  if (!running.ignored) --counts_[running.worker];
  if (IsIgnorable(running)) ignorable_.erase({running.worker, running.offset});
  writes_ -= running.sent.may_write ? 1 : 0;
  if (const JsonView token = running.call.request->progress_token) {
    const auto owner = ids_by_token_.find(RequestId(token));
    if (owner != ids_by_token_.end() && owner->second == node.key()) ids_by_token_.erase(owner);
  }
  return std::move(running);
}

RunningCall* InFlight::Find(const RequestId& id) {
  const auto place = calls_.find(id);
  return place == calls_.end() ? nullptr : &place->second;
}

const RunningCall* InFlight::Find(const RequestId& id) const {
  const auto place = calls_.find(id);
  return place == calls_.end() ? nullptr : &place->second;
}

RunningCall* InFlight::FindByToken(const RequestId& progress_token) {
  const auto id = ids_by_token_.find(progress_token);
  return id == ids_by_token_.end() ? nullptr : Find(id->second);
}

void InFlight::OnOvertakenBy(const RunningCall& answered) {
  auto earlier = ignorable_.lower_bound({answered.worker, ByteCount{}});
  for (;
       earlier != ignorable_.end() && earlier->first < std::pair(answered.worker, answered.offset);
       earlier = ignorable_.erase(earlier)) {
    calls_.at(earlier->second).ignored = true;
    --counts_[answered.worker];
  }
}

void InFlight::SetTimeout(RunningCall& running, std::optional<AttendedTime> times_out) {
  const Call& call = running.call;
  if (running.times_out) timeouts_.erase({*running.times_out, call.arrival});
  running.times_out = times_out;
  if (times_out) timeouts_.emplace(std::pair(*times_out, call.arrival), call.request->id);
}

std::optional<AttendedTime> InFlight::next_timeout() const {
  if (timeouts_.empty()) return std::nullopt;
  return timeouts_.begin()->first.first;
}

RunningCall* InFlight::FindTimedOut(AttendedTime now) {
  return IsDue(next_timeout(), now) ? Find(timeouts_.begin()->second) : nullptr;
}

std::vector<const RunningCall*> InFlight::List() const {
  std::vector<const RunningCall*> calls;
  calls.reserve(calls_.size());
  for (const auto& [id, running] : calls_) calls.push_back(&running);
  std::sort(calls.begin(), calls.end(), [](const RunningCall* left, const RunningCall* right) {
    return left->call.arrival < right->call.arrival;
  });
  return calls;
}

std::vector<RunningCall> InFlight::TakeAll(WorkerId worker) {
  std::vector<RunningCall> taken;
  for (const RunningCall* running : List()) {
    if (running->worker == worker) taken.push_back(Take(running->call.request->id));
  }
  counts_.erase(worker);
  return taken;
}

size_t InFlight::CountIn(WorkerId worker) const {
  const auto count = counts_.find(worker);
  return count == counts_.end() ? 0 : count->second;
}

void InFlight::CheckInvariants() const {
  ByteCount bytes;
  size_t writes = 0;
  size_t timed = 0;
  std::map<WorkerId, size_t> counts = counts_;
  for (const auto& [id, running] : calls_) {
    bytes += running.call.request.size();
    writes += running.sent.may_write ? 1 : 0;
    timed += running.times_out ? 1 : 0;
    if (!running.ignored) --counts[running.worker];
  }
  UNDERSTUDY_CHECK(bytes == bytes_ && writes == writes_ && timed == timeouts_.size());
  for (const auto& [worker, uncounted] : counts) UNDERSTUDY_CHECK(uncounted == 0);
}

}  // namespace understudy
