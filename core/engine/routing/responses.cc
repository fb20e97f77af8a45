#include "core/engine/routing/responses.h"

#include <algorithm>

#include "core/engine/answers.h"
#include "core/engine/catalogs.h"
#include "core/engine/edits.h"
#include "core/engine/memory.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/takeover.h"
#include "core/engine/routing/listens.h"
#include "core/engine/routing/notices.h"
#include "core/engine/snapshots.h"
#include "core/engine/stand_in.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

void OnPage(StepContext& step, Worker& worker, Listing& listing, const Frame& response) {
  const auto reason = step.engine.session.dialect().WhyUnfit(listing.method(), response);
  if (reason && worker.candidate() != nullptr)
    return FailCandidate(step, worker, Cat("is unfit: ", *reason));
  if (listing.OnPage(response, step.settings.overrides)) OnListed(step, worker, listing);
}

void OnPrivateAnswer(StepContext& step, Worker& worker, Purpose purpose, const Frame& response) {
  switch (purpose) {
    case Purpose::kOpening:
      return OnOpeningAnswered(step, worker, response);
    case Purpose::kDiscovery:
      return OnDiscovered(step, worker, response);
    case Purpose::kTools:
      return OnPage(step, worker, worker.tools, response);
    case Purpose::kPrompts:
      return OnPage(step, worker, worker.prompts, response);
    case Purpose::kRestoring:
      return OnRestoreAnswered(step, worker, response);
    case Purpose::kProbe:
      return worker.cancelled.OnProbeAnswered();
  }
}

SharedText Edited(StepContext& step, const Worker& worker, const Call& call,
                  const Frame& response) {
  const Method method = call.request->method;
  const bool is_a_tools = method == Method::kToolsCall || method == Method::kTasksResult;
  return is_a_tools ? WithNotices(step, worker, call, response)
                    : AsClientSees(step.engine, method, response);
}

void ObserveClientListing(StepContext& step, Worker& worker, const RunningCall& running,
                          const Frame& result) {
  Engine& engine = step.engine;
  const Frame& request = running.call.request;
  const bool of_tools = request->method == Method::kToolsList;
  bool outdated = !worker.active();
  if (of_tools || request->method == Method::kPromptsList) {
    Listing& listing = of_tools ? worker.tools : worker.prompts;
    if (listing.ObserveClientListing(request, result, running.epoch, step.settings.overrides))
      OnListed(step, worker, listing);
    outdated = outdated && !Compare(listing.catalog(), of_tools ? engine.published.tools()
                                                                : engine.published.prompts())
                                .empty();
  }
  engine.cursors.OnIssued(request->method, result, !outdated);
  // This listing comes after the announcement of its successor's, and would be taken for that.
  if (outdated) Announce(step, ListOf(request->method));
}

Failure TooLarge(const Settings& settings) {
  return Failure::Unknown(Failure::Reason::kFrameTooLarge,
                          Cat("The server's answer is ", OverTheLimits(settings)));
}

void Deliver(StepContext& step, Worker& worker, const Frame& response) {
  Engine& engine = step.engine;
  const RunningCall running = TakeInFlight(step, response->id);
  const Call& call = running.call;
  const bool succeeded = response->kind == FrameKind::kResult;
  if (worker.OnCallAnswered() && worker.active() && worker.generation.release) {
    engine.generations.set_fallback(worker.generation);
  }
  const Session::Terms terms = engine.session.terms();
  engine.session.OnAnswered(call.request, response);
  if (engine.session.terms() != terms && worker.tools.failure()) worker.tools.OnChangeAnnounced();
  engine.open_work.OnAnswered(call.request, response, {worker.id, call.arrival, running.may_write},
                              step.now);

  if (call.batch && engine.batches.bytes() + response.size() > step.settings.max_frame) {
    Fail(step, call, TooLarge(step.settings));
  } else {
    Answer(step, call, Edited(step, worker, call, response));
  }
  RememberEffects(step, worker, call.request, response);
  if (succeeded && !response->is_error.is_true()) engine.context.OnSucceeded(call.arrival);
  worker.cancelled.OnAnswered(call.arrival, step.settings);
  if (call.request->method == Method::kToolsCall) engine.loop_guard.OnToolAnswered();
  if (call.request->method == Method::kDiscover) OnDiscovered(step, worker, response);
  if (succeeded && IsListing(call.request->method))
    ObserveClientListing(step, worker, running, response);
  if (worker.active()) LearnFromAnswer(step, worker, call.request, response);
  if (!engine.stand_in.over()) NoteServerAnswered(step, call.request, response);
}

// `outcome` serves where it matters only how the request ended. It is `response` itself, unless
// that stands in for an oversize answer.
void Route(StepContext& step, Worker& worker, const Frame& response, const Frame& outcome) {
  Engine& engine = step.engine;
  const RequestId& id = response->id;
  worker.OnResponse();
  if (const std::optional<Purpose> purpose = worker.asked.Take(id)) {
    OnPrivateAnswer(step, worker, *purpose, *purpose == Purpose::kRestoring ? outcome : response);
  } else if (FindRunning(engine, worker, id) != nullptr) {
    Deliver(step, worker, response);
  } else if (AwaitsListen(worker, id)) {
    OnRestoreAnswered(step, worker, response);
  } else if (!OnListenEnded(step, worker, id, response)) {
    ++engine.counters.dropped_frames;
    // The client no longer wants it, but the server did the work.
    if (const auto late = worker.cancelled.Free(id))
      RememberEffects(step, worker, late->request, outcome);
  }
}

bool IsOurs(const Worker& worker, const RequestId& id) {
  return worker.asked.Has(id) || AwaitsListen(worker, id);
}

// `response` has a usable id.
Frame ErrorInPlaceOf(const Frame& response, std::string_view why) {
  const SharedText error = ComposeError(response->id_text.text(), kInternalError,
                                        Cat("[understudy] The server's answer ", why));
  return Reread(error);
}

}  // namespace

void OnWorkerResponse(StepContext& step, Worker& worker, const Frame& response) {
  Route(step, worker, response, response);
}

void OnOversizeResponse(StepContext& step, Worker& worker, const Frame& outline) {
  if (FindRunning(step.engine, worker, outline->id) != nullptr) {
    worker.OnResponse();
    const Call call = TakeInFlight(step, outline->id).call;
    if (call.request->method == Method::kInitialize) step.engine.session.OnInitializeLost();
    Fail(step, call, TooLarge(step.settings));
    return RememberEffects(step, worker, call.request, outline);
  }
  if (!outline->id.valid()) {
    ++step.engine.counters.dropped_frames;
    return;
  }
  Route(step, worker, ErrorInPlaceOf(outline, "is too large"), outline);
}

void OnGarbledResponse(StepContext& step, Worker& worker, const Frame& response) {
  const Settings& settings = step.settings;
  const Duration grace = settings.cancel_grace.value_or(kDefaultCancelGrace);
  if (RunningCall* running = FindRunning(step.engine, worker, response->id)) {
    if (std::exchange(running->garbled, true)) return;
    const bool is_safe =
        step.engine.SafetyOf(running->call.request, worker).repeat() != Safety::Repeat::kNever;
    KeepEarliest(running->patience,
                 Timeout(is_safe ? grace : settings.hang_timeout.value_or(kDefaultHangTimeout)));
    step.engine.in_flight.SetTimeout(*running, After(step.attended_now(), running->patience));
    step.Log(Occurrence::kWarning, worker,
             Cat("printed a response behind other text; it is not taken for the answer to ",
                 LabelOf(running->call.request)));
  } else if (IsOurs(worker, response->id)) {
    worker.asked.GiveUpAt(step.now + grace, ErrorInPlaceOf(response, "came behind other text"));
  }
}

void ExpireGarbled(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    while (const std::optional<Frame> stand_in = worker.asked.TakeGivenUp(step.now)) {
      const std::optional<Purpose> purpose = worker.asked.PurposeOf((*stand_in)->id);
      if (purpose == Purpose::kTools || purpose == Purpose::kPrompts) {
        // Its contracts are still worth having, so the request stays open.
        worker.OnResponse();
        (purpose == Purpose::kTools ? worker.tools : worker.prompts)
            .GiveUp("its list came behind other text");
      } else if (IsOurs(worker, (*stand_in)->id)) {
        Route(step, worker, *stand_in, *stand_in);
      }
    }
  }
}

RunningCall* FindRunning(Engine& engine, const Worker& worker, const RequestId& id) {
  RunningCall* running = engine.in_flight.Find(id);
  return running != nullptr && running->worker == worker.id ? running : nullptr;
}

}  // namespace understudy
