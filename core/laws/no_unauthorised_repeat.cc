#include <map>
#include <set>

#include "core/base/text.h"
#include "core/laws/contracts.h"
#include "core/laws/laws.h"

namespace understudy::laws {
namespace {

class NoUnauthorisedRepeatLaw : public Law {
 public:
  using Law::Law;

  void OnCallAnswered(const OpenCall& call, const LiveWorker& worker,
                      const Frame& answer) override {
    if (!call.owed() || call.batch || !call.answers.empty() || answer->kind != FrameKind::kResult ||
        !worker.declared.SurelyWrites(*call.request, settings().overrides)) {
      return;
    }
    // The write ended while these were with the same worker, whichever came first.
    overlapped_.insert(worker.calls.begin(), worker.calls.end());
  }

  void OnCallOrphaned(const OpenCall& call, const LiveWorker& worker, bool read) override {
    const bool overlapped = overlapped_.erase(call.arrival) > 0;
    if (!read) return;
    last_started_[call.arrival] = *ledger().last_started;
    const Repeatable repeatable = Judge(call, worker);
    if (repeatable == Repeatable::kNever) {
      forbidden_[call.arrival] = Cat(Label(worker.id), " read it and never declared it safe");
    } else if (repeatable == Repeatable::kUnlessOverlapped && overlapped) {
      forbidden_[call.arrival] = "it could undo a write that ran beside it";
    }
  }

  void OnCallProbed(const OpenCall& call, const LiveWorker& worker) override {
    if (call.ambiguous) return;
    if (call.delivery || !last_started_.contains(call.arrival) ||
        worker.id <= last_started_[call.arrival])
      Report(LawName::kNoUnauthorisedRepeat,
             Cat(Label(worker.id), " was asked about ", Label(call),
                 ", though it began before that call's worker had gone"));
    if (!worker.declared.TakesProbes(*call.request, settings().overrides))
      Report(LawName::kNoUnauthorisedRepeat, Cat(Label(worker.id), " was asked about ", Label(call),
                                                 ", which it never declared probe_required"));
  }

  void OnCallSent(const OpenCall& call, const LiveWorker& worker) override {
    if (const std::optional<std::string> objection = Objection(call, worker)) {
      Report(LawName::kNoUnauthorisedRepeat,
             Cat(Label(call), " was sent again, to ", Label(worker.id), ", though ", *objection));
    }
  }

  void OnCallClosed(const OpenCall& call) override {
    forbidden_.erase(call.arrival);
    last_started_.erase(call.arrival);
    overlapped_.erase(call.arrival);
  }

 private:
  Repeatable Judge(const OpenCall& call, const LiveWorker& worker) {
    return worker.declared.Judge(*call.request, settings().overrides);
  }

  std::optional<std::string> Objection(const OpenCall& call, const LiveWorker& worker) {
    if (call.delivery) return Cat(Label(call.delivery->worker), " may still read it");
    if (call.readers == 0) return std::nullopt;
    const bool is_opening = call.method() == Method::kInitialize && settings().max_replays > 0;
    if (call.readers > settings().max_replays && !is_opening) return "its budget is spent";
    if (call.disproved) return std::nullopt;
    if (forbidden_.contains(call.arrival)) return forbidden_[call.arrival];
    if (Judge(call, worker) == Repeatable::kNever) return "that worker never declared it safe";
    return std::nullopt;
  }

  std::map<Arrival, std::string> forbidden_;  // With the reason.
  std::set<Arrival> overlapped_;
  std::map<Arrival, WorkerId> last_started_;  // When its last reader had gone.
};

}  // namespace

std::unique_ptr<Law> NoUnauthorisedRepeat(const Ledger& ledger,
                                          std::vector<Violation>& violations) {
  return std::make_unique<NoUnauthorisedRepeatLaw>(ledger, violations);
}

}  // namespace understudy::laws
