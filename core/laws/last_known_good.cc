#include <optional>

#include "core/base/text.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"

namespace understudy::laws {
namespace {

// In the step that rejects a candidate, a sound active worker is neither stopped nor robbed of a
// call, unless the log gives a reason of that worker's own.
class LastKnownGoodLaw : public Law {
 public:
  using Law::Law;

  void OnEvent(const Event&) override {
    const LiveWorker* const active = ledger().ActiveWorker();
    step_ = {};
    if (active != nullptr && !active->stopping) step_.active = active->id;
  }

  void OnLog(const action::Log& log) override {
    if (log.occurrence == Occurrence::kCandidateFailed ||
        log.occurrence == Occurrence::kRolloverRejected) {
      step_.rejected = true;
    } else if (log.occurrence == Occurrence::kWorkerActivated) {
      const LiveWorker* const worker = log.worker ? ledger().FindWorker(*log.worker) : nullptr;
      if (worker != nullptr && worker->role == LiveWorker::Role::kDismissed) {
        Report(LawName::kLastKnownGood, Cat(Label(worker->id), " was activated after it failed"));
      }
    } else if (log.worker == step_.active) {
      step_.explained = true;
    }
  }

  void OnResponse(const OpenCall& call, const Frame& response) override {
    if (call.batch || !call.delivery || call.delivery->worker != step_.active) return;
    const std::optional<Failure> failure = FailureIn(response);
    step_.failed_a_call |=
        failure && failure->reason != "timeout" && failure->reason != "malformed_answer";
  }

  void OnStepEnd(const Event& event, Deadline) override {
    if (!step_.rejected || !step_.active || step_.explained || ledger().closing) return;
    const LiveWorker* const active = ledger().FindWorker(*step_.active);
    if (active == nullptr || active->failing) return;
    // One tick may bring a candidate's deadline and a hung worker's, which is logged only later.
    if (active->killed && std::holds_alternative<event::Tick>(event.what)) return;
    if (active->stopping || active->role != LiveWorker::Role::kActive || step_.failed_a_call) {
      Report(LawName::kLastKnownGood,
             Cat(Label(active->id), " was disturbed by the failure of a candidate"));
    }
  }

 private:
  struct ThisStep {
    std::optional<WorkerId> active;  // When it began.
    bool rejected = false;
    bool explained = false;
    bool failed_a_call = false;
  };

  ThisStep step_{};
};

}  // namespace

std::unique_ptr<Law> LastKnownGood(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<LastKnownGoodLaw>(ledger, violations);
}

}  // namespace understudy::laws
