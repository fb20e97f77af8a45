#include <cstddef>

#include "core/base/text.h"
#include "core/laws/laws.h"

namespace understudy::laws {
namespace {

class ProgressLaw : public Law {
 public:
  using Law::Law;

  void OnAction(const Action& action) override {
    if (!std::holds_alternative<action::Exit>(action) || ledger().workers.empty()) return;
    Report(LawName::kProgress, Cat(Label(ledger().workers.begin()->first), " outlives the exit"));
  }

  void OnRest() override {
    if (ledger().exited) return;
    if (ledger().closing) return Report(LawName::kProgress, "the session never finished closing");
    for (const auto& [arrival, call] : ledger().calls) {
      if (call.owed()) Report(LawName::kProgress, Cat(Label(call), " was never answered"));
    }
    size_t spares = 0;
    for (const auto& [id, worker] : ledger().workers) {
      if (worker.role == LiveWorker::Role::kActive && !worker.stopping) continue;
      if (worker.role == LiveWorker::Role::kCandidate && !worker.stopping &&
          ++spares <= (settings().standby ? 1U : 0U)) {
        continue;
      }
      Report(LawName::kProgress, Cat(Label(id), " has no work, and is not gone"));
    }
  }
};

}  // namespace

std::unique_ptr<Law> Progress(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<ProgressLaw>(ledger, violations);
}

}  // namespace understudy::laws
