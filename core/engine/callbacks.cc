#include "core/engine/callbacks.h"

#include "core/engine/departures.h"
#include "core/json/splice.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

constexpr Duration kTimeForTheUser = 10min;

// A call may be waiting on the answer, so it is never dropped as a notification would be. A worker
// that goes on asking while it reads nothing would fill our memory, and is ended instead.
void AnswerCallback(StepContext& step, Worker& worker, SharedText answer) {
  if (worker.input.backlog() <= step.settings.max_retained + step.settings.max_retained)
    return step.SendToWorker(worker, std::move(answer));
  Condemn(step, worker, "for leaving twice --max-retained unread");
}

void Forward(StepContext& step, Worker& worker, const Frame& request) {
  Callbacks& callbacks = step.engine.callbacks;
  if (callbacks.size() >= step.settings.max_in_flight) {
    return RefuseCallback(step, worker, request->id_text.text(),
                          "too many requests await the client (--max-in-flight)");
  }
  step.engine.open_work.OnCallback(request, worker.id, step.now);
  step.SendToClient(WithId(request, callbacks.Open(worker.id, request)));
}

void OnCandidateRequest(StepContext& step, Worker& worker, Candidate& candidate,
                        const Frame& request) {
  if (request->method == Method::kPing) {
    AnswerCallback(step, worker, ComposeResult(request->id_text.text(), "{}"));
  } else if (request->method == Method::kRootsList) {
    if (step.engine.stand_in.active()) {  // No earlier worker has shown that the server asks.
      step.engine.session.OnRootsAskedUnprompted();
      candidate.OnRootsAsked(step.now);
    }
    Forward(step, worker, request);
  } else if (candidate.repeating() != nullptr || !candidate.Park(request, step.now)) {
    RefuseCallback(step, worker, request->id_text.text(),
                   "the client cannot be asked while its session is being restored");
  }
}

// A tool may ask for the roots too. That says nothing about how the server starts.
bool AsksUnprompted(const Engine& engine, const Worker& worker) {
  const bool still_opening = !worker.tools.catalog() && !worker.tools.failure();
  return still_opening || !engine.in_flight.Any([&](const RunningCall& running) {
    return running.worker == worker.id && running.call.request->method == Method::kToolsCall;
  });
}

// While a worker waits for the client, its calls are not silent.
void RestartTimeouts(StepContext& step, Worker& worker) {
  worker.silence.Restart(step.attended_now());
  if (!step.engine.in_flight.next_timeout()) return;
  InFlight& in_flight = step.engine.in_flight;
  for (const RunningCall* running : in_flight.List()) {
    if (running->worker != worker.id) continue;
    in_flight.SetTimeout(*in_flight.Find(running->call.request->id),
                         After(step.attended_now(), running->patience));
  }
}

}  // namespace

void OnWorkerRequest(StepContext& step, Worker& worker, const Frame& request) {
  if (!worker.process.running()) return;  // No answer could reach it.
  if (Candidate* candidate = worker.candidate()) {
    return OnCandidateRequest(step, worker, *candidate, request);
  }
  if (request->method == Method::kRootsList && AsksUnprompted(step.engine, worker)) {
    step.engine.session.OnRootsAskedUnprompted();
  }
  Forward(step, worker, request);
}

void AskForCandidate(StepContext& step, Worker& worker, Candidate& candidate) {
  const std::vector<Frame> blocking = candidate.TakeBlocking(step.now);
  if (step.engine.holdoff.active()) {  // It may be waiting only for us.
    for (const Frame& request : blocking) candidate.Park(request, step.now);
    return;
  }
  if (candidate.spare() && !blocking.empty()) {
    step.engine.spares.Renounce();
    step.Log(Occurrence::kWarning, "keeping no spare: it would have to ask the user something");
    return Dismiss(step, worker);
  }
  for (const Frame& request : blocking) {
    candidate.Prolong(step.now + kTimeForTheUser);
    Forward(step, worker, request);
  }
}

void OnCallbackAnswered(StepContext& step, const Frame& answer, bool oversize) {
  // Our ids are all numbers, so "1" can only mean 1.
  const auto callback =
      step.engine.callbacks.TakeByClientId(answer->id.is_string() ? answer->id.Twin() : answer->id);
  if (!callback) {
    ++step.engine.counters.dropped_frames;
    return;
  }
  Worker& worker = step.engine.workers.at(callback->worker);
  if (!answer->body["action"].Spells("accept"))
    step.engine.open_work.OnCallbackDeclined(RequestId(JsonView(callback->worker_id_text)),
                                             worker.id);
  if (oversize) {
    RefuseCallback(step, worker, callback->worker_id_text,
                   "the client's answer is too large or too deep (--max-frame)");
  } else {
    AnswerCallback(step, worker, WithId(answer, callback->worker_id_text));
    worker.OnCallbackAnswered(answer);
  }
  RestartTimeouts(step, worker);
  Candidate* candidate = worker.candidate();
  if (candidate == nullptr) return;
  if (callback->method == Method::kRootsList) {
    candidate->OnRootsAnswered(step.now);
  } else if (!answer->body["action"].Spells("accept")) {  // Else the user may be at a browser.
    candidate->Prolong(After(step.now, step.engine.time_to_start()));
  }
}

bool OnCallbackCancelled(StepContext& step, Worker& worker, const Frame& cancellation) {
  const JsonView id_text = cancellation->body["requestId"];
  const RequestId id(id_text);
  if (Candidate* candidate = worker.candidate()) candidate->Unpark(id);
  const auto callback = step.engine.callbacks.TakeByWorkerId(worker.id, id);
  if (!callback) return false;
  step.engine.open_work.OnCallbackDeclined(id, worker.id);
  step.SendToClient(Splice(cancellation.text()).Replace(id_text, callback->client_id_text).Apply());
  RestartTimeouts(step, worker);
  return true;
}

void RefuseCallback(StepContext& step, Worker& worker, std::string_view id_text,
                    std::string_view why) {
  AnswerCallback(step, worker, ComposeError(id_text, kInternalError, Cat("[understudy] ", why)));
}

}  // namespace understudy
