#include "core/action.h"

namespace understudy {

std::string_view NameOf(Occurrence occurrence) {
  switch (occurrence) {
    case Occurrence::kWorkerStarted:
      return "worker_started";
    case Occurrence::kWorkerActivated:
      return "worker_activated";
    case Occurrence::kWorkerRetiring:
      return "worker_retiring";
    case Occurrence::kWorkerLost:
      return "worker_lost";
    case Occurrence::kWorkerStopped:
      return "worker_stopped";
    case Occurrence::kCandidateReady:
      return "candidate_ready";
    case Occurrence::kCandidateFailed:
      return "candidate_failed";
    case Occurrence::kCallsSettled:
      return "calls_settled";
    case Occurrence::kBackingOff:
      return "backing_off";
    case Occurrence::kGaveUp:
      return "gave_up";
    case Occurrence::kStateLost:
      return "state_lost";
    case Occurrence::kPinned:
      return "pinned";
    case Occurrence::kRolloverStarted:
      return "rollover_started";
    case Occurrence::kRolloverStage:
      return "rollover_stage";
    case Occurrence::kRolloverDeferred:
      return "rollover_deferred";
    case Occurrence::kRolloverRejected:
      return "rollover_rejected";
    case Occurrence::kRolloverActivated:
      return "rollover_activated";
    case Occurrence::kWarning:
      return "warning";
    case Occurrence::kClosing:
      return "closing";
    case Occurrence::kFatal:
      return "fatal";
    case Occurrence::kContextLost:
      return "context_lost";
    case Occurrence::kStandingIn:
      return "standing_in";
    case Occurrence::kRescued:
      return "rescued";
    case Occurrence::kWorkerUnhealthy:
      return "worker_unhealthy";
    case Occurrence::kRivalWriter:
      return "rival_writer";
    case Occurrence::kUpgradeDeferred:
      return "upgrade_deferred";
    case Occurrence::kUpgradeRejected:
      return "upgrade_rejected";
    case Occurrence::kUpgraded:
      return "upgraded";
  }
  return "unknown";
}

}  // namespace understudy
