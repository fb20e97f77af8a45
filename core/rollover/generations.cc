#include "core/rollover/generations.h"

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

}  // namespace understudy
