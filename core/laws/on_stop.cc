#include <optional>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/laws/laws.h"

namespace understudy::laws {
namespace {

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

std::unique_ptr<Law> OnStop(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<OnStopLaw>(ledger, violations);
}

}  // namespace understudy::laws
