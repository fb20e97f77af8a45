#include "core/flow/callbacks.h"

#include "core/flow/departures.h"
#include "core/wire/compose.h"
#include "core/wire/splice.h"

namespace understudy {
namespace {

constexpr size_t kMaxParked = 64;
constexpr size_t kRememberedAnswers = 8;
constexpr ByteCount kLargestRememberedAnswer = Kibibytes(256);

// A call may be waiting on the answer, so it is never dropped as a notification would be. A worker
// that goes on asking while it reads nothing would fill our memory, and is ended instead.
void AnswerCallback(Turn& turn, Worker& worker, SharedText answer) {
  if (worker.backlog <= turn.settings.max_retained + turn.settings.max_retained)
    return turn.SendToWorker(worker, std::move(answer));
  Condemn(turn, worker, "for leaving twice --max-retained unread");
}

void Forward(Turn& turn, Worker& worker, const Frame& request) {
  Callbacks& callbacks = turn.books.callbacks;
  if (callbacks.size() >= turn.settings.max_in_flight) {
    return RefuseCallback(turn, worker, request->id_text.text(),
                          "too many requests await the client (--max-in-flight)");
  }
  turn.books.open_work.OnCallback(request, worker.id, turn.now);
  turn.SendToClient(WithId(request, callbacks.Open(worker.id, request)));
}

void OnCandidateRequest(Turn& turn, Worker& worker, Candidate& candidate, const Frame& request) {
  if (request->method == Method::kPing) {
    AnswerCallback(turn, worker, ComposeResult(request->id_text.text(), "{}"));
  } else if (request->method == Method::kRootsList) {
    Forward(turn, worker, request);
  } else if (candidate.repeating() != nullptr || candidate.parked_callbacks.size() == kMaxParked) {
    RefuseCallback(turn, worker, request->id_text.text(),
                   "the client cannot be asked while its session is being restored");
  } else {
    candidate.parked_callbacks.push_back(request);
  }
}

// A tool may ask for the roots too. That says nothing about how the server starts.
bool AsksUnprompted(const Books& books, const Worker& worker) {
  const bool still_opening = !worker.tools.catalog() && !worker.tools.failure();
  return !books.roots_changed &&
         (still_opening || !books.in_flight.Any([&](const RunningCall& running) {
           return running.worker == worker.id && running.call.request->method == Method::kToolsCall;
         }));
}

// While a worker waits for the client, its calls are not silent.
void RestartTimeouts(Turn& turn, const Worker& worker) {
  if (!turn.books.in_flight.next_timeout()) return;
  InFlight& in_flight = turn.books.in_flight;
  for (const RunningCall* running : in_flight.List()) {
    if (running->worker != worker.id) continue;
    in_flight.SetTimeout(*in_flight.Find(running->call.request->id),
                         After(turn.attended_now(), running->patience));
  }
}

}  // namespace

void OnWorkerRequest(Turn& turn, Worker& worker, const Frame& request) {
  if (!worker.process.sound()) return;  // No answer could reach it.
  if (Candidate* candidate = worker.candidate()) {
    return OnCandidateRequest(turn, worker, *candidate, request);
  }
  if (request->method == Method::kRootsList && AsksUnprompted(turn.books, worker)) {
    turn.books.asks_for_roots = true;
  }
  Forward(turn, worker, request);
}

void OnCallbackAnswered(Turn& turn, const Frame& answer, bool oversize) {
  const auto callback = turn.books.callbacks.TakeByClientId(answer->id);
  if (!callback) {
    ++turn.books.tally.dropped_frames;
    return;
  }
  Worker& worker = turn.books.workers.at(callback->worker);
  if (!answer->body["action"].Spells("accept"))
    turn.books.open_work.OnCallbackDeclined(RequestId(JsonView(callback->worker_id_text)),
                                            worker.id);
  if (oversize) {
    RefuseCallback(turn, worker, callback->worker_id_text,
                   "the client's answer is too large or too deep (--max-frame)");
  } else {
    AnswerCallback(turn, worker, WithId(answer, callback->worker_id_text));
    if (worker.recent_callback_answers.size() == kRememberedAnswers)
      worker.recent_callback_answers.pop_front();
    if (answer.size() <= kLargestRememberedAnswer) worker.recent_callback_answers.push_back(answer);
  }
  RestartTimeouts(turn, worker);
  Candidate* candidate = worker.candidate();
  if (candidate != nullptr && callback->method == Method::kRootsList &&
      Is<Candidate::Starting, Candidate::Initializing, Candidate::Cataloguing>(candidate->stage)) {
    if (!candidate->roots) candidate->roots.emplace(turn.now);
    candidate->roots->OnAnswered(turn.now);
  }
}

bool OnCallbackCancelled(Turn& turn, Worker& worker, const Frame& cancellation) {
  const JsonView id_text = cancellation->body["requestId"];
  const RequestId id(id_text);
  if (Candidate* candidate = worker.candidate()) {
    std::erase_if(candidate->parked_callbacks,
                  [&](const Frame& parked) { return parked->id == id; });
  }
  const auto callback = turn.books.callbacks.TakeByWorkerId(worker.id, id);
  if (!callback) return false;
  turn.books.open_work.OnCallbackDeclined(id, worker.id);
  turn.SendToClient(Splice(cancellation.text()).Replace(id_text, callback->client_id_text).Apply());
  RestartTimeouts(turn, worker);
  return true;
}

bool QuotesCallbackAnswer(const Worker& worker, const Frame& response) {
  const auto& answers = worker.recent_callback_answers;
  const std::string body = answers.empty() ? "" : Canonical(response->body.text());
  return std::any_of(answers.begin(), answers.end(),
                     [&](const Frame& answer) { return Canonical(answer->body.text()) == body; });
}

void RefuseCallback(Turn& turn, Worker& worker, std::string_view id_text, std::string_view why) {
  AnswerCallback(turn, worker, ComposeError(id_text, kInternalError, Cat("[understudy] ", why)));
}

}  // namespace understudy
