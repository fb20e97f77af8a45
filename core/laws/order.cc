#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"

namespace understudy::laws {
namespace {

// Pings and follow-ups may pass held calls. A listen may be passed while it waits for discovery.
bool KeepsItsPlace(const OpenCall& call) {
  return call.request && call.method() != Method::kPing && call.method() != Method::kListen &&
         !IsFollowUp(*call.request);
}

// A call that is passed breaks the law only if it is then sent: it may as well be about to fail.
class OrderLaw : public Law {
 public:
  using Law::Law;

  void OnCallArrived(const OpenCall& call) override { Enqueue(call); }
  void OnCallOrphaned(const OpenCall& call, const LiveWorker&, bool) override { Enqueue(call); }

  void OnCallSent(const OpenCall& call, const LiveWorker&) override {
    if (!KeepsItsPlace(call)) return;
    if (const auto passed = passed_by_.extract(call.arrival)) {
      Report(LawName::kOrder,
             Cat(Label(call), " was sent after ", passed.mapped(), ", which arrived later"));
    }
    waiting_.erase(call.arrival);
    while (!waiting_.empty() && *waiting_.begin() < call.arrival) {
      passed_by_[waiting_.extract(waiting_.begin()).value()] = Label(call);
    }
  }

  void OnCallClosed(const OpenCall& call) override {
    waiting_.erase(call.arrival);
    passed_by_.erase(call.arrival);
  }

 private:
  void Enqueue(const OpenCall& call) {
    if (KeepsItsPlace(call)) waiting_.insert(call.arrival);
  }

  std::set<Arrival> waiting_;
  std::map<Arrival, std::string> passed_by_;
};

class OnStopLaw : public Law {
 public:
  using Law::Law;

  void OnEvent(const Event& event) override {
    const auto* gone = std::get_if<event::WorkerGone>(&event.what);
    gone_ = gone != nullptr ? std::optional(gone->worker) : std::nullopt;
    if (const auto* finished = std::get_if<event::OnStopFinished>(&event.what))
      running_.erase(finished->worker);
  }

  void OnWorkerGone(const LiveWorker& worker) override {
    is_due_ = settings().runs_on_stop && gone_ == worker.id;
  }

  void OnAction(const Action& action) override {
    if (const auto* run = std::get_if<action::RunOnStop>(&action)) {
      if (std::exchange(gone_, std::nullopt) != run->worker)
        Object(run->worker, "was run when it was not due");
      running_.insert(run->worker);
    } else if (const auto* kill = std::get_if<action::KillOnStop>(&action)) {
      running_.erase(kill->worker);
    } else if (Is<action::StartWorker, action::Exit>(action) && !running_.empty()) {
      Object(*running_.begin(), "was not waited for");
    }
  }

  void OnStepEnd(const Event&, Deadline) override {
    if (std::exchange(is_due_, false) && gone_) Object(*gone_, "was not run");
  }

 private:
  void Object(WorkerId worker, std::string_view what) {
    Report(LawName::kOrder, Cat("the --on-stop of ", Label(worker), " ", what));
  }

  std::optional<WorkerId> gone_;  // In this step, until its command is run.
  bool is_due_ = false;
  std::set<WorkerId> running_;
};

}  // namespace

std::unique_ptr<Law> Order(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<OrderLaw>(ledger, violations);
}

std::unique_ptr<Law> OnStop(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<OnStopLaw>(ledger, violations);
}

}  // namespace understudy::laws
