#include "core/workers/hang_watch.h"

#include <utility>

namespace understudy {
namespace {

constexpr size_t kMostProbesAwaited = 32;

}  // namespace

void HangWatch::Add(CancelledCall call, const Settings& settings) {
  if (!settings.cancel_grace) return;
  const RequestId id = call.request->id;
  Free(id);
  // This call excused the silence until now, so the silence counts afresh.
  const auto is_earlier = [&](const CancelledCall& other) { return other.arrival < call.arrival; };
  if (pinged_at_ && (call.may_write || FindIf(is_earlier) == nullptr))
    pinged_at_ = call.at + *settings.cancel_grace;
  writers_ += call.may_write ? 1 : 0;
  bytes_ += call.request.size();
  by_age_.emplace(std::pair(call.at, call.arrival), id);
  calls_.emplace(id, std::move(call));
}

std::optional<CancelledCall> HangWatch::Free(const RequestId& id) {
  auto node = calls_.extract(id);
  if (node.empty()) return std::nullopt;
  CancelledCall& call = node.mapped();
  by_age_.erase({call.at, call.arrival});
  writers_ -= call.may_write ? 1 : 0;
  bytes_ -= call.request.size();
  if (calls_.empty()) pinged_at_.reset();
  return std::move(call);
}

void HangWatch::OnPingAnswered() {
  if (asked_at_.empty()) return;
  read_up_to_ = asked_at_.front();
  asked_at_.pop_front();
  // That was an old one. The worker is catching up, and will answer the later ones too.
  if (asked_at_.empty()) return;
  for (auto& [id, call] : calls_) call.regraced = false;
}

void HangWatch::OnAnswered(Arrival later, const Settings& settings) {
  if (settings.strict_cancellation) return;
  // Only from the oldest on, so that an answer costs the same however many calls are cancelled.
  while (!by_age_.empty()) {
    const CancelledCall& oldest = calls_.at(by_age_.begin()->second);
    if (oldest.may_write || oldest.timed_out || oldest.arrival > later) return;
    Free(RequestId(oldest.request->id));
  }
}

void HangWatch::FreeOverdue(AttendedTime now, const Settings& settings) {
  pinged_at_.reset();
  while (IsDue(GraceEnds(settings), now)) {
    CancelledCall call = *Free(RequestId(by_age_.begin()->second));
    if (!call.may_write || call.first_at < read_up_to_ || std::exchange(call.regraced, true))
      continue;
    call.at = now;
    Add(std::move(call), settings);
  }
}

HangWatch::Verdict HangWatch::Check(AttendedTime now, Wanted wanted, const Settings& settings) {
  if (settings.strict_cancellation) return Verdict::kCondemn;
  const auto precedes_wanted = [&](const CancelledCall& call) {
    return !wanted.oldest || call.arrival < *wanted.oldest;
  };
  if (pinged_at_ && !wanted.may_write && FindIf(precedes_wanted) != nullptr)
    return Verdict::kCondemn;
  if (std::exchange(pinged_at_, now)) return Verdict::kWait;
  if (asked_at_.size() == kMostProbesAwaited) asked_at_.pop_front();
  asked_at_.push_back(now);
  return Verdict::kPing;
}

std::optional<AttendedTime> HangWatch::deadline(Stakes stakes, const Settings& settings) const {
  if (!pinged_at_) return GraceEnds(settings);
  // A process may hold more than we know of. Of a remote server, only the session is replaced.
  if (!stakes.awaited && !settings.remote) return std::nullopt;
  return After(*pinged_at_,
               stakes.holds_data || writers_ > 0 ? settings.hang_timeout : settings.cancel_grace);
}

std::optional<AttendedTime> HangWatch::GraceEnds(const Settings& settings) const {
  if (calls_.empty()) return std::nullopt;
  return After(by_age_.begin()->first.first, settings.cancel_grace);
}

const CancelledCall* HangWatch::Find(const RequestId& id) const {
  const auto place = calls_.find(id);
  return place == calls_.end() ? nullptr : &place->second;
}

std::vector<Frame> HangWatch::Requests() const {
  std::vector<Frame> requests;
  requests.reserve(calls_.size());
  for (const auto& [id, call] : calls_) requests.push_back(call.request);
  return requests;
}

}  // namespace understudy
