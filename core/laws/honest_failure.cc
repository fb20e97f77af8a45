#include <algorithm>

#include "core/base/text.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"

namespace understudy::laws {
namespace {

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

}  // namespace

std::unique_ptr<Law> HonestFailure(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<HonestFailureLaw>(ledger, violations);
}

}  // namespace understudy::laws
