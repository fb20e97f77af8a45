#include "core/rollover/loop_guard.h"

#include <algorithm>
#include <utility>

#include "core/base/source_files.h"

namespace understudy {
namespace {

// Shorter than the pauses, so that a save during one is seen not to be an echo.
constexpr Duration kEcho = 300ms;
constexpr Duration kFirstPause = 500ms;
constexpr Duration kJitter = 300ms;
constexpr int kEchoesToSuspect = 3;
constexpr int kEchoesToConvict = 6;
constexpr int kCallsToConvict = 3;

constexpr Duration kRest = 1500ms;
constexpr Duration kRestlessAfter = 10s;
constexpr size_t kMaxSuspects = 65'536;

bool AreAlike(Duration one, Duration other) {
  return std::chrono::abs(one - other) <= kJitter + std::min(one, other) / 4;
}

}  // namespace

LoopGuard::Verdict LoopGuard::OnChange(const std::string& path, Instant now,
                                       std::optional<Arrival> call) {
  if (suspects_.size() >= kMaxSuspects) suspects_.clear();
  if (!SourceEnding(path).empty()) call.reset();  // Whoever writes code means it to run.
  const auto [place, is_new] = suspects_.try_emplace(path);
  Suspect& file = place->second;
  if (is_new || now - file.changed_at >= kRest || file.answers != answers_) file.busy_since = now;
  if (is_new) {
    // It inherits its folder's record, so that all of its events get one verdict.
    Suspect& folder = suspects_[path.substr(0, path.rfind('/') + 1)];
    const Verdict verdict = Judge(folder, now, call);
    if (verdict != Verdict::kRollOver) {
      file = folder;
      return verdict;
    }
  }
  const Verdict verdict = Judge(file, now, call);
  const bool is_restless = now - file.busy_since >= kRestlessAfter || restless_.contains(path);
  if (verdict != Verdict::kRollOver || !is_restless) return verdict;
  const bool newly_restless = restless_.insert_or_assign(path, now + kRest).second;
  return newly_restless ? Verdict::kRestless : Verdict::kIgnore;
}

LoopGuard::Verdict LoopGuard::Judge(Suspect& suspect, Instant now, std::optional<Arrival> call) {
  const Verdict by_calls = JudgeByCalls(suspect, now, call);
  suspect.changed_at = now;
  const bool was_used = std::exchange(suspect.answers, answers_) != answers_;
  if (by_calls != Verdict::kRollOver) return by_calls;
  if (was_used && suspect.echoes < kEchoesToConvict) suspect.echoes = 0;
  if (now < echo_until_) return OnEcho(suspect, now);
  suspect.echoes = 0;
  pause_ = {};
  return Verdict::kRollOver;
}

LoopGuard::Verdict LoopGuard::JudgeByCalls(Suspect& suspect, Instant now,
                                           std::optional<Arrival> call) const {
  // A server that keeps a file may also write it in a rollover, as it starts and stops.
  if (!call && now >= echo_until_) suspect.calls = 0;
  if (suspect.calls == kCallsToConvict) return Verdict::kIgnore;
  if (!call) return Verdict::kRollOver;
  if (answers_ > suspect.answers + 1) suspect.calls = 0;
  if (std::exchange(suspect.last_call, *call) != *call) ++suspect.calls;
  return suspect.calls == kCallsToConvict ? Verdict::kFollowsCalls : Verdict::kRollOver;
}

LoopGuard::Verdict LoopGuard::OnEcho(Suspect& suspect, Instant now) {
  const bool was_convicted = suspect.echoes == kEchoesToConvict;
  if (suspect.last_echo != rollovers_) {
    const Duration offset = now - rollover_began_at_;
    const bool goes_on = suspect.last_echo + 1 == rollovers_ &&
                         (was_convicted || AreAlike(offset, suspect.echo_offset));
    suspect.echoes = goes_on ? std::min(suspect.echoes + 1, kEchoesToConvict) : 1;
    suspect.last_echo = rollovers_;
    suspect.echo_offset = offset;
  }
  if (suspect.echoes == kEchoesToConvict)
    return was_convicted ? Verdict::kIgnore : Verdict::kEchoesRollovers;
  if (suspect.echoes >= kEchoesToSuspect) {
    pause_ = std::max(pause_, kFirstPause * (1 << (suspect.echoes - kEchoesToSuspect)));
  }
  return Verdict::kRollOver;
}

void LoopGuard::OnRolloverBegan(Instant now) {
  ++rollovers_;
  rollover_began_at_ = now;
  echo_until_ = Instant::max();
  pause_ = {};
}

void LoopGuard::OnRolloverEnded(Instant now) { echo_until_ = std::min(echo_until_, now + kEcho); }

std::optional<std::string> LoopGuard::TakeRested(Instant now) {
  for (const auto& [path, rested_at] : restless_) {
    if (rested_at <= now) return std::move(restless_.extract(path).key());
  }
  return std::nullopt;
}

Deadline LoopGuard::deadline() const {
  Deadline earliest;
  for (const auto& [path, rested_at] : restless_) KeepEarliest(earliest, Deadline(rested_at));
  return earliest;
}

namespace {

constexpr Duration kTimeToTidyUp = 2s;
constexpr Duration kMostPatience = 1h;

}  // namespace

void BuildWatch::OnStarted(Instant now) {
  started_at_ = now;
  signals_ = 0;
}

void BuildWatch::OnOutdated() {
  if (signals_ == 0) KeepEarliest(due_, Deadline(started_at_ + patience_));
}

void BuildWatch::EndNow(Instant now) {
  if (signals_ == 0) due_ = now;
}

void BuildWatch::OnFinished(Instant now) {
  due_.reset();
  patience_ =
      std::clamp(2 * (signals_ > 0 ? patience_ : now - started_at_), kLeastPatience, kMostPatience);
}

std::optional<Signal> BuildWatch::TakeDueSignal(Instant now) {
  if (!IsDue(due_, now)) return std::nullopt;
  const bool is_first = signals_++ == 0;
  due_ = is_first ? Deadline(now + kTimeToTidyUp) : std::nullopt;
  return is_first ? Signal::kTerminate : Signal::kKill;
}

}  // namespace understudy
