#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "core/base/text.h"
#include "core/laws/laws.h"

namespace understudy::laws {
namespace {

class BoundsLaw : public Law {
 public:
  using Law::Law;

  void OnAction(const Action&) override { acted_ = true; }

  void OnStepEnd(const Event& event, Deadline deadline) override {
    if (ledger().exited) return;
    const bool acted = std::exchange(acted_, false);
    const bool stood_still = std::exchange(last_deadline_, deadline) == deadline && !acted;
    if (stood_still && std::holds_alternative<event::Tick>(event.what) &&
        IsDue(deadline, event.at)) {
      Report(LawName::kBounds, "a tick did nothing about a deadline that is due");
    }
    CheckLimits();
    if (deadline) return;
    if (const std::optional<std::string> hold = HoldThatNeedsDeadline()) {
      Report(LawName::kBounds, Cat(*hold, " with no deadline"));
    }
  }

 private:
  void CheckLimits() {
    size_t running = 0;
    size_t held = 0;
    ByteCount held_bytes;
    for (const auto& [arrival, call] : ledger().calls) {
      if (call.delivery && call.owed() && !call.batch && !call.ambiguous) ++running;
      if (!call.held()) continue;
      ++held;
      held_bytes += call.request->size();
    }
    if (running > settings().max_in_flight) {
      Report(LawName::kBounds, Cat(Count(running, "call"), " in flight, past the limit"));
    }
    // A lost worker's calls return to the queue, however full it is.
    if (held > settings().max_queue + settings().max_in_flight) {
      Report(LawName::kBounds, Cat(Count(held, "call"), " in the queue, past the limit"));
    }
    if (held > 1 && held_bytes > settings().max_retained) {
      Report(LawName::kBounds, Cat(Spell(held_bytes), " in the queue, past the limit"));
    }
  }

  std::optional<std::string> HoldThatNeedsDeadline() const {
    for (const auto& [id, worker] : ledger().workers) {
      if (worker.stopping && !worker.abandoned) return Cat(Label(id), " is being stopped");
    }
    if (MayHoldForEver()) return std::nullopt;
    for (const auto& [arrival, call] : ledger().calls) {
      if (call.held()) return Cat(Label(call), " is held");
    }
    return std::nullopt;
  }

  // Whether what calls wait for has no limit, by the user's choice or ours.
  bool MayHoldForEver() const {
    // The first start, with its build, has none.
    if (!ledger().last_started) return true;
    const LiveWorker* active = ledger().ActiveWorker();
    for (const auto& [id, worker] : ledger().workers) {
      if (worker.abandoned) return true;  // The shell owes its WorkerGone at once.
      if (active == nullptr && worker.first && ledger().standing_in) return true;
    }
    if (active == nullptr) return !settings().startup_timeout;
    // Our clocks for a worker's silence stand still while we do not read it.
    if (ledger().client_blocked) return true;
    if (ledger().rolling_over && !settings().drain_timeout) return true;
    // That limit is also the one for a write behind another copy's start, or a repeated setup.
    const auto is_running = [](const auto& call) { return call.second.delivery.has_value(); };
    return !settings().startup_timeout && (ledger().rolling_over || ledger().workers.size() > 1 ||
                                           std::ranges::any_of(ledger().calls, is_running));
  }

  bool acted_ = false;  // In this step.
  Deadline last_deadline_;
};

}  // namespace

std::unique_ptr<Law> Bounds(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<BoundsLaw>(ledger, violations);
}

}  // namespace understudy::laws
