// The laws of what the client is owed: one answer, which is honest, and which comes in the end.

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"

namespace understudy::laws {
namespace {

// The ledger pairs responses with calls, and forgets a call once it is answered or cancelled. A
// second response, a late one and one to a notification are therefore all strays.
class OneAnswerLaw : public Law {
 public:
  using Law::Law;

  void OnStrayResponse(const Frame& response) override {
    Report(LawName::kOneAnswer, Cat(Label(response), " answers no open call, or no whole batch"));
  }

  void OnEvent(const Event& event) override {
    const auto* request = std::get_if<event::RolloverRequested>(&event.what);
    if (request != nullptr && !ledger().exited) tickets_.insert(request->ticket);
  }

  void OnAction(const Action& action) override {
    if (const auto* outcome = std::get_if<action::RolloverOutcome>(&action)) {
      const auto ticket = tickets_.find(outcome->ticket);
      if (ticket == tickets_.end()) {
        return Report(LawName::kOneAnswer,
                      Cat("ticket ", NumberOf(outcome->ticket), " awaits no outcome"));
      }
      tickets_.erase(ticket);
    }
    if (std::holds_alternative<action::Exit>(action) && !ledger().client_left) {
      for (const auto& [arrival, call] : ledger().calls) {
        if (call.owed()) Report(LawName::kOneAnswer, Cat(Label(call), " is unanswered at exit"));
      }
    }
  }

  void OnRest() override {
    if (tickets_.empty()) return;
    Report(LawName::kProgress, Cat("ticket ", NumberOf(*tickets_.begin()), " has no outcome"));
  }

 private:
  std::multiset<Ticket> tickets_;  // Operators are owed one answer too.
};

bool IsDocumented(const Failure& failure) {
  const std::string& reason = failure.reason;
  const bool fits_both = reason == "frame_too_large" || reason == "state_lost";
  if (failure.outcome == "not_started") {
    return fits_both || reason == "overloaded" || reason == "unavailable";
  }
  return failure.outcome == "unknown" &&
         (fits_both || reason == "worker_lost" || reason == "replay_exhausted" ||
          reason == "timeout" || reason == "forced_rollover" || reason == "malformed_answer");
}

class HonestFailureLaw : public Law {
 public:
  using Law::Law;

  void OnResponse(const OpenCall& call, const Frame& response) override {
    const std::optional<Failure> failure = FailureIn(response);
    if (!failure || call.ambiguous) return;
    // A server that is itself supervised reports failures of its own.
    if (std::ranges::any_of(call.answers, [](const Frame& own) { return !!FailureIn(own); }))
      return;

    const bool not_started = failure->outcome == "not_started";
    const FailureStyle& style = settings().failures;
    const int code = not_started ? style.not_started_code : style.unknown_code;
    const bool flagged = response->is_error.is_true() || HasErrorCode(response, code);
    if (!IsDocumented(*failure) || !flagged) {
      Report(LawName::kHonestFailure, Cat(Label(call), " failed in an undocumented way: ",
                                          failure->outcome, ", ", failure->reason));
    }
    if (not_started && ((call.readers > 0 && !call.disproved) || call.delivery)) {
      Report(LawName::kHonestFailure, Cat(Label(call), " failed as not_started (", failure->reason,
                                          "), though a worker may have read it"));
    }
  }
};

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

std::unique_ptr<Law> OneAnswer(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<OneAnswerLaw>(ledger, violations);
}

std::unique_ptr<Law> HonestFailure(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<HonestFailureLaw>(ledger, violations);
}

std::unique_ptr<Law> Progress(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<ProgressLaw>(ledger, violations);
}

}  // namespace understudy::laws
