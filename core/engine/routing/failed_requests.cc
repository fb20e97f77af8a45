#include "core/engine/routing/failed_requests.h"

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/losses.h"
#include "core/engine/routing/responses.h"
#include "core/engine/session_state.h"
#include "core/engine/stand_in.h"

namespace understudy {
namespace {

using Fate = event::RequestFailed::Fate;

std::string WordsOfServer(const event::RequestFailed& failed) {
  return failed.detail.empty() ? "" : Cat("It said: ", failed.detail);
}

std::string RemedyOf(const event::RequestFailed& failed) {
  return failed.remedy.empty() ? "" : Cat(": ", failed.remedy);
}

Failure NotTaken(Failure::Reason reason, const event::RequestFailed& failed,
                 std::string_view more = {}) {
  Failure failure =
      Failure::NotStarted(reason, Cat("The server ", failed.why, more, RemedyOf(failed)));
  failure.output = WordsOfServer(failed);
  return failure;
}

Duration LongestThrottle(const Settings& settings) {
  return settings.request_timeout.value_or(
      settings.startup_timeout.value_or(kDefaultStartupTimeout));
}

// Why a call that did not start is to wait no longer, if it is not.
std::optional<Failure> WhyGiveUp(const StepContext& step, const Call& call,
                                 const event::RequestFailed& failed) {
  const Duration waited = call.setbacks ? step.now - call.setbacks->since : 0s;
  if (failed.fate == Fate::kRefused || (failed.fate == Fate::kStaleHeaders && call.setbacks))
    return NotTaken(Failure::Reason::kUnavailable, failed);
  if (failed.fate == Fate::kSessionUnknown && call.setbacks && call.setbacks->was_forgotten)
    return NotTaken(Failure::Reason::kUnavailable, failed,
                    ", or says so, and said the same of a new one");
  if (failed.fate == Fate::kThrottled) {
    if (waited + failed.retry_after <= LongestThrottle(step.settings)) return std::nullopt;
    return NotTaken(
        Failure::Reason::kOverloaded, failed,
        failed.retry_after > 0s ? Cat(", and wants a pause of ", Spell(failed.retry_after)) : "");
  }
  const Timeout limit = step.settings.startup_timeout;
  if (!limit || waited < *limit) return std::nullopt;
  return NotTaken(Failure::Reason::kUnavailable, failed,
                  Cat(", for ", Spell(*limit), " (--startup-timeout)"));
}

void OnCallFailed(StepContext& step, Worker& worker, const RequestId& id,
                  const event::RequestFailed& failed) {
  RunningCall running = TakeInFlight(step, id);
  Call& call = running.call;
  const std::optional<Failure> failure = WhyGiveUp(step, call, failed);
  if (!call.setbacks) call.setbacks = {step.now};
  call.setbacks->was_forgotten |= failed.fate == Fate::kSessionUnknown;
  if (failed.fate == Fate::kCut) {
    step.Log(Occurrence::kCallsSettled, worker,
             Cat(failed.why, ", during ", LabelOf(call.request)));
    if (call.request->version && !worker.tools.WasFreshAt(step.now)) worker.tools.Refresh();
    // An opening has no budget of replays, so time must end it.
    if (!failure || call.request->method != Method::kInitialize)
      return ResolveCutCall(step, worker, std::move(running), failed.why + RemedyOf(failed),
                            WordsOfServer(failed));
    Failure unknown = Failure::Unknown(Failure::Reason::kWorkerLost, failure->what);
    unknown.output = failure->output;
    return Fail(step, call, unknown);
  }
  if (failure) {
    step.Log(Occurrence::kCallsSettled, worker,
             Cat(failed.why, ", so ", LabelOf(call.request), " has failed", RemedyOf(failed)));
    return Fail(step, call, *failure);
  }
  if (failed.fate == Fate::kStaleHeaders) worker.tools.OnChangeAnnounced(step.now);
  ++step.engine.counters.resent_unread;
  Enqueue(step, std::move(call));
}

void OnCandidateFailed(StepContext& step, Worker& worker, const event::RequestFailed& failed) {
  Engine& engine = step.engine;
  if (!failed.detail.empty()) worker.output.Append(failed.detail + "\n");
  FailCandidate(step, worker, failed.why + RemedyOf(failed));
  const bool is_hopeless =
      failed.fate == Fate::kRefused || failed.retry_after > LongestThrottle(step.settings);
  if (!is_hopeless || !engine.workers.in<service::Recovering, service::BackingOff>() ||
      engine.workers.successor() != nullptr)
    return;
  engine.workers.Stop(/*gave_up=*/true);
  AdvanceStandIn(step);
  FailQueue(step, NotTaken(Failure::Reason::kUnavailable, failed));
}

// The session opens all the same, so that the model can be told, and can go on after the sign-in.
void OpenWithoutServer(StepContext& step, Worker& active, const RequestId& initialize,
                       const event::RequestFailed& failed) {
  Engine& engine = step.engine;
  Enqueue(step, TakeInFlight(step, initialize).call);
  LoseSession(step, active, failed.why);
  engine.workers.Stop(/*gave_up=*/true);
  AdvanceStandIn(step);
  FailQueue(step, NotTaken(Failure::Reason::kUnavailable, failed));
}

void OnOwnRequestFailed(StepContext& step, Worker& worker, const RequestId& id,
                        const event::RequestFailed& failed) {
  const std::optional<Purpose> purpose = worker.asked.PurposeOf(id);
  // An error would be taken to mean that the server has no such method.
  if (purpose == Purpose::kDiscovery && failed.fate != Fate::kRefused) {
    worker.asked.Forget(id);
    return;
  }
  OnWorkerResponse(step, worker, ErrorInPlaceOf(id, failed.why));
  if (failed.fate == Fate::kRefused || failed.ends_session || !worker.active()) return;
  if (purpose == Purpose::kTools) worker.tools.OnChangeAnnounced(step.now);
  if (purpose == Purpose::kPrompts) worker.prompts.OnChangeAnnounced(step.now);
}

}  // namespace

void OnRequestFailed(StepContext& step, Worker& worker, const event::RequestFailed& failed) {
  Engine& engine = step.engine;
  const RequestId id{JsonView(failed.id)};
  const bool is_final = failed.fate == Fate::kRefused;
  worker.cancelled.OnOutput(step.attended_now(), step.settings);  // It is not hung.

  const bool asks_for_pause = failed.fate == Fate::kThrottled || failed.retry_after > 0s;
  if (!is_final && asks_for_pause && failed.retry_after <= LongestThrottle(step.settings)) {
    engine.holdoff.Begin(step.now, failed.retry_after);
  } else if (!is_final && failed.fate != Fate::kThrottled && !failed.ends_session &&
             worker.active()) {
    engine.holdoff.Begin(step.now, {});
  }

  if (failed.needs_sign_in) {
    const std::string what = Cat("the server ", failed.why, RemedyOf(failed));
    engine.failures.OnFailure({what, failed.detail});
    if (engine.lockout.Begin(failed.remedy)) step.Log(Occurrence::kWarning, what);
  }
  if (const RunningCall* running = FindRunning(engine, worker, id);
      running != nullptr && running->call.request->method == Method::kInitialize && is_final &&
      engine.lockout.active() && &worker == engine.workers.active() && !engine.stand_in.over())
    return OpenWithoutServer(step, worker, id, failed);
  // Or a call that follows one of them up would be sent to this session again and again.
  if (failed.ends_session) engine.open_work.Forget(worker.id);
  if (worker.candidate() != nullptr &&
      (failed.ends_session ||
       (IsOurs(worker, id) && (!is_final || worker.candidate()->in<stage::Initializing>()))))
    return OnCandidateFailed(step, worker, failed);
  if (FindRunning(engine, worker, id) != nullptr) {
    OnCallFailed(step, worker, id, failed);
  } else if (IsOurs(worker, id)) {
    OnOwnRequestFailed(step, worker, id, failed);
  } else if (engine.restore_log.Has(RestoreLog::Kind::kListen, id.key())) {
    if (failed.needs_sign_in && worker.active()) {
      engine.lockout.OnListenRefused();
    } else if (is_final) {
      return OnWorkerResponse(step, worker, ErrorInPlaceOf(id, failed.why));
    }
    worker.OnListenCut(id);
  }

  if (!failed.ends_session || &worker != engine.workers.active()) return;
  if (failed.fate == Fate::kSessionUnknown && engine.session.live())
    engine.notices.OnCrash("had forgotten this session, which was opened again");
  LoseSession(step, worker, failed.why);
}

void OnSignedIn(StepContext& step) {
  Engine& engine = step.engine;
  if (!step.settings.remote || engine.closing.begun()) return;
  engine.lockout.End();
  step.Log(Occurrence::kWarning, "the user has signed in, so the session goes on");
  if (engine.workers.in<service::Stopped, service::BackingOff>()) engine.workers.Recover();
  Worker* const active = engine.workers.active();
  if (active == nullptr) return;
  // More scopes may show more tools.
  for (Listing* listing : {&active->tools, &active->prompts}) {
    listing->OnChangeAnnounced(step.now);
    listing->AllowAnother();
  }
  active->OnNewsMissed();
  Announce(step, kPrompts);
  Announce(step, kResources);
}

void AdvanceHoldoff(StepContext& step) {
  Engine& engine = step.engine;
  engine.holdoff.Expire(step.now);
  Worker* const active = engine.workers.active();
  if (engine.holdoff.active() || engine.lockout.holds_listens() || active == nullptr) return;
  for (const RequestId& id : active->TakeCutListens()) {
    const RestoreLog::Entry* listen = engine.restore_log.Find(RestoreLog::Kind::kListen, id.key());
    if (listen == nullptr) continue;
    step.SendToWorker(*active, listen->request.text());
    // Nobody was listening meanwhile.
    for (SharedText& update : AnnounceUpdates(listen->request))
      step.SendToClient(std::move(update));
    active->tools.OnChangeAnnounced(step.now);
    active->OnNewsMissed();
  }
}

}  // namespace understudy
