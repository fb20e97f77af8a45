#include "core/engine/routing/lost_answers.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/engine/routing/responses.h"
#include "core/mcp/follow_ups.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

// A frame that is cut short is often a crash's last word, and the crash is the better news.
constexpr Duration kPatienceAfterFragment = 1s;
constexpr size_t kLongestQuotedError = 500;

// `what` continues "The server".
void Doubt(StepContext& step, Worker& worker, const RequestId& id, const std::string& what,
           Timeout patience = std::nullopt) {
  const Settings& settings = step.settings;
  const Duration grace = settings.cancel_grace.value_or(kDefaultCancelGrace);
  worker.nameless.Clear(id);
  if (RunningCall* running = FindRunning(step.engine, worker, id)) {
    if (running->garbled) return;
    running->garbled = what;
    const bool is_safe =
        step.engine.SafetyOf(running->call.request, worker).repeat() != Safety::Repeat::kNever;
    KeepEarliest(patience,
                 Timeout(is_safe ? grace : settings.hang_timeout.value_or(kDefaultHangTimeout)));
    KeepEarliest(running->patience, patience);
    step.engine.in_flight.SetTimeout(*running, After(step.attended_now(), running->patience));
    step.Log(Occurrence::kWarning, worker,
             Cat("printed what may be the answer to ", LabelOf(running->call.request),
                 ", in a form that cannot be delivered"));
  } else if (IsOurs(worker, id)) {
    worker.asked.GiveUpAt(step.now + grace, ErrorInPlaceOf(id, what));
  }
}

// A server may ignore some requests for good. They must not keep the others under suspicion, so a
// client's is doubted at once, and ours count only if no call can be meant.
void DoubtAny(StepContext& step, Worker& worker, std::string what) {
  const bool modern = Is<Dialect::Modern>(step.engine.session.dialect().era());
  std::vector<RequestId> ids;
  for (const RunningCall* running : step.engine.in_flight.List()) {
    if (running->worker != worker.id || running->garbled) continue;
    const Frame& request = running->call.request;
    if (running->ignored || (request->method == Method::kDiscover && !modern)) {
      Doubt(step, worker, request->id, what);
    } else {
      ids.push_back(request->id);
    }
  }
  const auto asker = ids.empty() ? NamelessAnswers::Asker::kUs : NamelessAnswers::Asker::kClient;
  if (ids.empty()) ids = worker.asked.Awaited();
  const RestoreLog::Entry* entry = worker.candidate() ? worker.candidate()->awaited() : nullptr;
  if (entry != nullptr && entry->kind == RestoreLog::Kind::kListen)
    ids.push_back(entry->request->id);
  worker.nameless.Add(asker, ids, std::move(what));
}

}  // namespace

void OnGarbledResponse(StepContext& step, Worker& worker, const Frame& response) {
  if (worker.QuotesCallbackAnswer(response)) return;

  Doubt(step, worker, MeantBy(worker, response->id),
        "printed a response behind other text on its stdout");
}

bool DoubtIfOnlyALog(StepContext& step, Worker& worker, const Batch& mended) {
  for (const Frame& response : mended.Frames()) {
    const RequestId id = MeantBy(worker, response->id);
    const RunningCall* running = FindRunning(step.engine, worker, id);
    if (!worker.is_proper() || running == nullptr ||
        running->call.request->method != Method::kToolsCall)
      continue;
    const bool fits = response->kind == FrameKind::kResult &&
                      (response->body["content"].is_array() || LeavesWorkOpen(response));
    if (fits) continue;
    Doubt(step, worker, id, "printed a response that lacks the member jsonrpc");
    return true;
  }
  return false;
}

void OnFragment(StepContext& step, Worker& worker, const Fragment& fragment) {
  ++step.engine.counters.dropped_frames;
  step.Log(Occurrence::kWarning, worker, "wrote a frame that is not whole");
  const std::string what = "printed a response that is not whole";
  const RequestId& id = fragment.id;
  if (!id.valid()) return DoubtAny(step, worker, what);

  Doubt(step, worker, MeantBy(worker, id), what, kPatienceAfterFragment);
}

void OnNamelessResponse(StepContext& step, Worker& worker, const Frame& response) {
  worker.OnResponse(step.now);
  ++step.engine.counters.dropped_frames;
  const bool failed = response->kind == FrameKind::kError;
  // Some servers answer notifications, and that must not cut a slow call short.
  if (!failed && response->body.Members().empty()) return;
  const bool is_idle = step.engine.in_flight.CountIn(worker.id) == 0;
  if (response->body["code"].Number() != kParseError && worker.nameless.BlameNotification(is_idle))
    return;
  DoubtAny(step, worker,
           failed ? Cat("sent an error with no id (",
                        Abridge(response->body["message"].String(), kLongestQuotedError), ")")
                  : "sent a result with no id");
}

void AttributeLostAnswers(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    while (const auto verdict = worker.nameless.TakeVerdict()) {
      for (const RequestId& request : verdict->requests)
        Doubt(step, worker, request, verdict->what);
    }
  }
}

void ExpireLostAnswers(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    while (const std::optional<Frame> stand_in = worker.asked.TakeGivenUp(step.now)) {
      const std::optional<Purpose> purpose = worker.asked.PurposeOf((*stand_in)->id);
      if (purpose == Purpose::kTools || purpose == Purpose::kPrompts) {
        // Its contracts are still worth having, so the request stays open.
        worker.OnResponse(step.now);
        (purpose == Purpose::kTools ? worker.tools : worker.prompts)
            .GiveUp("its list came in a form that cannot be read");
      } else if (IsOurs(worker, (*stand_in)->id)) {
        OnWorkerResponse(step, worker, *stand_in);
      }
    }
  }
}

}  // namespace understudy
