#include "core/rollover/rollover.h"

#include <algorithm>
#include <utility>

namespace understudy {

namespace {

// How long a file that its writer keeps open must rest before it counts as whole.
constexpr Duration kOpenFileDebounce = 2s;
constexpr size_t kMaxOpenFiles = 256;
constexpr size_t kMaxTickets = 64;

}  // namespace

bool Rollover::Restart(Instant now) {
  bool is_new = !in<rollover::Debouncing>();
  if (auto* building = machine_.get<rollover::Building>()) {
    is_new = !std::exchange(building->outdated, true);
  } else if (auto* reading = machine_.get<rollover::ReadingChannel>()) {
    is_new = !std::exchange(reading->outdated, true);
  } else if (is_new) {
    machine_.MoveTo(rollover::Debouncing{});
  }
  attempt_.proved = attempt_.exclusive = attempt_.renews = false;
  attempt_.quiet_at = std::max(attempt_.quiet_at, now);
  return is_new;
}

void Rollover::Renew(Generation generation) {
  UNDERSTUDY_CHECK(!under_way());
  Wait();
  attempt_.wanted = std::move(generation);
  attempt_.renews = true;
}

void Rollover::OnRequested(Ticket ticket, bool force) {
  UNDERSTUDY_CHECK(takes_requests());
  attempt().tickets.push_back(ticket);
  attempt_.requested = true;
  attempt_.force = attempt_.force || force;
}

bool Rollover::takes_requests() const { return attempt_.tickets.size() < kMaxTickets; }

std::vector<Ticket> Rollover::TakeTickets() {
  releases_ += attempt_.tickets.size();
  return std::exchange(attempt_.tickets, {});
}

void Rollover::OnFileChanged(const std::string& path, bool still_open, Instant from,
                             Duration debounce) {
  std::set<std::string>& open_files = attempt().open_files;
  if (still_open && open_files.size() < kMaxOpenFiles) {
    open_files.insert(path);
  } else {
    open_files.erase(path);
  }
  attempt_.quiet_at = from + std::max(debounce, open_files.empty() ? 0s : kOpenFileDebounce);
}

bool Rollover::EndDebounce(Instant now) {
  if (!in<rollover::Debouncing>() || now < attempt_.quiet_at) return false;
  attempt_.open_files.clear();
  return true;
}

void Rollover::HoldForSave(Deadline until) {
  if (!attempt().save_hold) attempt_.save_hold = {until};
}

void Rollover::ExpireSaveHold(Instant now) {
  if (attempt_.save_hold && IsDue(attempt_.save_hold->until, now)) ReleaseSaveHold();
}

bool Rollover::Defer(const std::string& blocker) {
  return std::exchange(attempt().blocker, blocker) != blocker;
}

void Rollover::DebounceAgain(Instant not_before) {
  machine_.MoveTo(rollover::Debouncing{});
  attempt_.quiet_at = std::max(attempt_.quiet_at, not_before);
}

void Rollover::Wait() {
  if (!in<rollover::Waiting>()) machine_.MoveTo(rollover::Waiting{});
}

void Rollover::Start() {
  machine_.MoveTo(rollover::Starting{});
  attempt_.blocker.clear();
}

void Rollover::AwaitCatalogRefresh(Instant until) {
  machine_.MoveTo(rollover::AwaitingCatalogRefresh{until});
  attempt_.announced = true;
}

void Rollover::ExtendHold(Deadline until) {
  UNDERSTUDY_CHECK(in<rollover::Holding>());
  machine_.get<rollover::Holding>()->until = until;
}

bool Rollover::OnDrained() {
  UNDERSTUDY_CHECK(in<rollover::Holding>());
  return !std::exchange(machine_.get<rollover::Holding>()->drained, true);
}

void Rollover::LetCallsPass(Arrival boundary) {
  machine_.MoveTo(rollover::Overdue{boundary});
  ReleaseSaveHold();
}

void Rollover::End() {
  UNDERSTUDY_CHECK(attempt_.tickets.empty());
  machine_.MoveTo(rollover::None{});
  attempt_ = {};
}

Deadline Rollover::deadline(bool has_active_worker) const {
  Deadline earliest = attempt_.save_hold ? attempt_.save_hold->until : std::nullopt;
  if (in<rollover::Debouncing>()) KeepEarliest(earliest, Deadline(attempt_.quiet_at));
  if (!has_active_worker) return earliest;
  if (const auto* awaiting = machine_.get<rollover::AwaitingCatalogRefresh>()) {
    KeepEarliest(earliest, Deadline(awaiting->until));
  } else if (const auto* holding = machine_.get<rollover::Holding>()) {
    KeepEarliest(earliest, holding->until);
  }
  return earliest;
}

void Rollover::CheckInvariants() const {
  UNDERSTUDY_CHECK(under_way() || (attempt_.tickets.empty() && !holds_for_save() && !forced()));
  UNDERSTUDY_CHECK(prepared() || !(proved() || renews()));
  UNDERSTUDY_CHECK(requested() || !forced());
}

Rollover::Attempt& Rollover::attempt() {
  UNDERSTUDY_CHECK(under_way());
  return attempt_;
}

}  // namespace understudy
