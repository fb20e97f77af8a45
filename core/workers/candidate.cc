#include "core/workers/candidate.h"

#include <utility>

namespace understudy {

namespace {

constexpr size_t kMaxParked = 64;
constexpr Duration kTimeToGetReadyUnanswered = 500ms;

}  // namespace

void Candidate::BeginCatalog(bool expects_roots, Instant now) {
  machine_.MoveTo(stage::Cataloguing{});
  if (expects_roots && !roots_) roots_.emplace(now);
}

void Candidate::BecomeReady() {
  machine_.MoveTo(stage::Ready{});
  gives_up_.reset();
}

void Candidate::BeginRestoring(Deadline gives_up) {
  UNDERSTUDY_CHECK(!spare_);
  machine_.MoveTo(stage::Restoring{});
  gives_up_ = gives_up;
}

void Candidate::Requisition() {
  UNDERSTUDY_CHECK(spare_);
  spare_ = false;
  requisitioned_ = true;
}

void Candidate::OnRootsAsked(Instant now) {
  if (!roots_ && !in<stage::Ready, stage::Restoring>()) roots_.emplace(now);
}

void Candidate::OnRootsAnswered(Instant now) {
  OnRootsAsked(now);
  if (roots_) roots_->OnAnswered(now);
}

bool Candidate::AwaitRoots(Instant now) {
  if (roots_ && roots_->ends() <= now) roots_.reset();
  return roots_.has_value();
}

const RestoreLog::Entry* Candidate::NextEntry(const RestoreLog& log) {
  std::vector<RestoreLog::Entry>& plan = restoring().plan;
  while (!plan.empty() && !log.Holds(plan.back().stamp)) plan.pop_back();
  if (plan.empty()) {
    plan = log.After(std::exchange(restoring().planned_up_to, log.latest()));
    std::reverse(plan.begin(), plan.end());
  }
  return plan.empty() ? nullptr : &plan.back();
}

void Candidate::AwaitNextEntry() {
  stage::Restoring& progress = restoring();
  UNDERSTUDY_CHECK(!progress.awaited && !progress.plan.empty());
  progress.awaited = std::move(progress.plan.back());
  progress.plan.pop_back();
}

std::optional<RestoreLog::Entry> Candidate::TakeAwaited() {
  return in<stage::Restoring>() ? std::exchange(restoring().awaited, std::nullopt) : std::nullopt;
}

const RestoreLog::Entry* Candidate::awaited() const {
  const auto* progress = machine_.get<stage::Restoring>();
  return progress != nullptr && progress->awaited ? &*progress->awaited : nullptr;
}

const RestoreLog::Entry* Candidate::repeating() const {
  const RestoreLog::Entry* entry = awaited();
  return entry != nullptr && entry->is_state() ? entry : nullptr;
}

std::vector<Frame> Candidate::TakeBlocking(Instant now) {
  return IsDue(BlockedAt(), now) ? std::exchange(parked_, {}) : std::vector<Frame>();
}

Deadline Candidate::BlockedAt() const {
  if (parked_.empty() ||
      !(in<stage::Initializing, stage::Cataloguing>() || has_asked_while_restoring_))
    return std::nullopt;
  return std::max<Instant>(parked_at_ + kTimeToGetReadyUnanswered,
                           roots_ ? roots_->ends() : Instant());
}

bool Candidate::Park(const Frame& request, Instant now) {
  if (parked_.size() == kMaxParked) return false;
  const bool asks_anew = in<stage::Restoring>() && !std::exchange(has_asked_while_restoring_, true);
  if (parked_.empty() || asks_anew) parked_at_ = now;
  parked_.push_back(request);
  return true;
}

void Candidate::Unpark(const RequestId& id) {
  std::erase_if(parked_, [&](const Frame& request) { return request->id == id; });
}

Deadline Candidate::deadline() const {
  Deadline earliest = gives_up_;
  KeepEarliest(earliest, BlockedAt());
  if (roots_ && in<stage::Cataloguing>()) KeepEarliest(earliest, Deadline(roots_->ends()));
  return earliest;
}

stage::Restoring& Candidate::restoring() {
  UNDERSTUDY_CHECK(in<stage::Restoring>());
  return *machine_.get<stage::Restoring>();
}

}  // namespace understudy
