#include "core/rollover/generations.h"

#include <algorithm>
#include <utility>

#include "core/base/ids.h"
#include "core/base/text.h"

namespace understudy {
namespace {

constexpr size_t kRememberedRejections = 64;

}  // namespace

std::string Generation::name() const {
  return release ? release->generation : std::to_string(NumberOf(number));
}

std::string Generation::label() const {
  return Cat("generation ", ShortGeneration(name()),
             release && !release->label.empty() ? Cat(" (", release->label, ")") : "");
}

Generation Generations::Next(bool saved) {
  Increment(latest_);
  if (saved) saved_ = latest_;
  return {latest_, std::nullopt};
}

void Generations::Reject(Rejection rejection, bool remember) {
  if (remember) {
    Forgive(rejection.generation);
    if (rejected_.size() == kRememberedRejections) rejected_.pop_front();
    rejected_.push_back(rejection);
  }
  last_rejection_ = std::move(rejection);
}

bool Generations::OnChannelRefused(const std::string& reason) {
  if (std::exchange(last_refusal_, reason) == reason) return false;
  Reject({{}, reason, {}}, /*remember=*/false);
  return true;
}

void Generations::Forgive(const std::string& generation) {
  std::erase_if(rejected_, [&](const Rejection& each) { return each.generation == generation; });
}

const Rejection* Generations::FindRejection(const std::string& generation) const {
  for (const Rejection& rejection : rejected_) {
    if (rejection.generation == generation) return &rejection;
  }
  return nullptr;
}

namespace {

constexpr size_t kMostTaken = 16;

}  // namespace

void Probation::OnServing(const Generation& generation, Instant now) {
  if (!generation.release) return;
  given_up_.reset();
  const auto earlier = std::ranges::find_if(
      taken_, [&](const Taken& each) { return each.generation.name() == generation.name(); });
  if (earlier != taken_.end()) {  // After a rollback, what came later is no way back.
    taken_.erase(std::next(earlier), taken_.end());
    return;
  }
  // Nor is one that has failed, or that the channel has been rolled back from.
  std::erase_if(taken_, [&](const Taken& each) {
    return each.failed || each.generation.release->predecessor == generation.name();
  });
  if (!taken_.empty() && IsDue(taken_.back().ends, now))
    taken_.erase(taken_.begin(), std::prev(taken_.end()));
  if (taken_.size() == kMostTaken) taken_.erase(std::next(taken_.begin()));
  taken_.push_back({generation});
}

void Probation::OnToolResult(const Generation& generation, Instant now) {
  if (IsLatest(generation)) KeepEarliest(taken_.back().ends, Deadline(now + kWindow));
}

void Probation::OnHeldData(const Generation& generation) {
  for (Taken& each : taken_) each.held_data |= each.generation.name() == generation.name();
}

bool Probation::HasHeldData(const Generation& generation) const {
  return std::ranges::any_of(taken_, [&](const Taken& each) {
    return each.held_data && each.generation.name() == generation.name();
  });
}

std::optional<Generation> Probation::OnLoss(const Generation& generation, Instant now) {
  if (!IsLatest(generation) || IsDue(taken_.back().ends, now)) return std::nullopt;
  std::deque<Instant>& losses = taken_.back().losses;
  while (!losses.empty() && losses.front() + kWindow < now) losses.pop_front();
  losses.push_back(now);
  if (losses.size() < kLosses) return std::nullopt;
  losses.clear();
  taken_.back().failed = true;
  if (taken_.size() < 2) return std::nullopt;
  return taken_[taken_.size() - 2].generation;
}

void Probation::GoBack() {
  given_up_ = taken_.back().generation;
  failed_starts_ = 0;
  taken_.pop_back();
}

std::optional<Generation> Probation::OnFailedToGoBack(const Generation& generation) {
  if (!given_up_ || !IsLatest(generation) || ++failed_starts_ < kLosses) return std::nullopt;
  taken_.back() = {*given_up_};
  return std::exchange(given_up_, std::nullopt);
}

bool Probation::IsLatest(const Generation& generation) const {
  return generation.release && !taken_.empty() &&
         taken_.back().generation.release->generation == generation.release->generation;
}

}  // namespace understudy
