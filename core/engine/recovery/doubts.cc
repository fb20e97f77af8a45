#include "core/engine/recovery/doubts.h"

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/departures.h"
#include "core/engine/memory.h"
#include "core/mcp/follow_ups.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

bool IsStillAsked(const Engine& engine, const Inquiry::Question& question) {
  const Call* call = engine.queue.Find(question.call);
  return call != nullptr && call->arrival == question.arrival;
}

void FailInDoubt(StepContext& step, const Call& call) { Fail(step, call, call.doubt->failure); }

void LogVerdict(StepContext& step, const Worker& worker, const Call& call,
                std::string_view verdict) {
  step.Log(Occurrence::kCallsSettled, worker,
           Cat("was asked about ", LabelOf(call.request), ": ", verdict));
}

void SendAgain(StepContext& step, Call call) {
  call.doubt = nullptr;
  call.disproved = true;
  if (call.replays >= step.settings.max_replays) {
    return Fail(step, call,
                Failure::NotStarted(Failure::Reason::kUnavailable,
                                    Cat("The server was lost before it ran this call, after ",
                                        Count(call.replays, "replay"), " (--max-replays)")));
  }
  ++call.replays;
  ++step.engine.counters.replayed;
  Enqueue(step, std::move(call));
}

}  // namespace

bool Inquire(StepContext& step, Worker& worker) {
  Engine& engine = step.engine;
  if (engine.inquiry.out()) return true;
  const Call& call = engine.queue.front();
  const Safety safety = engine.SafetyOf(call.request, worker);
  if (worker.id <= call.doubt->last_started || !safety.can_be_probed()) {
    FailInDoubt(step, engine.queue.TakeFront());
    return false;
  }
  engine.inquiry.Begin(
      {call.request->id, call.arrival, worker.id, worker.input.sent(), step.attended_now()});
  // To say that it has not run, a server may have to write that it never will.
  Expose(step, worker, call.request, safety);
  step.Ask(worker, Purpose::kVerdict, Method::kCallProbe,
           engine.session.dialect().ParamsWith(
               JsonObject().Json("request", call.request.root().text())));
  return true;
}

std::optional<CompletedCall> OnVerdict(StepContext& step, const Worker& worker,
                                       const Frame& response) {
  Engine& engine = step.engine;
  const std::optional<Inquiry::Question> question = engine.inquiry.End(worker.id);
  if (!question || !IsStillAsked(engine, *question)) return std::nullopt;
  Call call = *engine.queue.Take(question->call);
  const JsonView body = response->kind == FrameKind::kResult ? response->body : JsonView();
  if (body["verdict"].Spells("not_run") && !call.doubt->may_be_in_checkpoint) {
    LogVerdict(step, worker, call, "it did not run");
    SendAgain(step, std::move(call));
    return std::nullopt;
  }
  if (body["verdict"].Spells("completed") && body["result"].is_object()) {
    Frame answer = Reread(engine.session.dialect().StoredResult(call.request, body["result"]));
    if (!LeavesWorkOpen(answer)) {
      LogVerdict(step, worker, call, "it had completed");
      return CompletedCall{std::move(call), std::move(answer)};
    }
  }
  LogVerdict(step, worker, call, "it cannot say");
  FailInDoubt(step, call);
  return std::nullopt;
}

void OnAskedWorkerGone(StepContext& step, const Worker& worker, ByteCount read) {
  const std::optional<Inquiry::Question> question = step.engine.inquiry.End(worker.id);
  // The question may be what ended it. One that it never read goes to the next.
  if (question && question->offset < read && IsStillAsked(step.engine, *question))
    FailInDoubt(step, *step.engine.queue.Take(question->call));
}

void AdvanceInquiry(StepContext& step) {
  Engine& engine = step.engine;
  if (!engine.inquiry.out()) return;
  const bool is_overdue =
      !engine.attended.paused() && IsDue(engine.inquiry.deadline(), step.attended_now());
  if (!is_overdue && IsStillAsked(engine, *engine.inquiry.out())) return;
  Worker& worker = engine.workers.at(engine.inquiry.out()->worker);
  engine.inquiry.End(worker.id);
  worker.asked.Forget(Purpose::kVerdict);
  if (!is_overdue) return;
  step.Log(Occurrence::kWarning, worker,
           Cat("did not answer understudy/probe within ", Spell(Inquiry::kPatience)));
  // All of them, or each would keep the session waiting as long again.
  for (const Call& call :
       engine.queue.TakeIf([](const Call&each, Instant) { return each.doubt != nullptr; }))
    FailInDoubt(step, call);
}

}  // namespace understudy
