#include "core/flow/responses.h"

#include <algorithm>

#include "core/flow/agent_tools.h"
#include "core/flow/answers.h"
#include "core/flow/candidates.h"
#include "core/flow/listens.h"
#include "core/flow/memory.h"
#include "core/flow/notices.h"
#include "core/flow/survey.h"
#include "core/flow/takeover.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

void OnPage(Turn& turn, Worker& worker, Listing& listing, const Frame& response) {
  const auto reason = turn.books.session.dialect().WhyUnfit(listing.method(), response);
  if (reason && worker.candidate() != nullptr)
    return FailCandidate(turn, worker, Cat("is unfit: ", *reason));
  if (listing.OnPage(response, turn.settings.overrides)) OnListed(turn, worker, listing);
}

void OnPrivateAnswer(Turn& turn, Worker& worker, Purpose purpose, const Frame& response) {
  switch (purpose) {
    case Purpose::kOpening:
      return OnOpeningAnswered(turn, worker, response);
    case Purpose::kDiscovery:
      return OnDiscovered(turn, worker, response);
    case Purpose::kTools:
      return OnPage(turn, worker, worker.tools, response);
    case Purpose::kPrompts:
      return OnPage(turn, worker, worker.prompts, response);
    case Purpose::kRestoring:
      return OnRestoreAnswered(turn, worker, response);
    case Purpose::kProbe:
      return;
  }
}

void EditTools(const Settings& settings, const Frame& page, Splice& splice) {
  const JsonView tools = page->body["tools"];
  for (const JsonView tool : tools.Elements()) HideEffect(tool, splice);
  if (!tools.is_array() || page->body["nextCursor"].is_string()) return;
  for (const std::string& tool : AgentToolDefinitions(settings)) splice.Append(tools, tool);
}

// The result as the client is to see it.
SharedText Edited(Turn& turn, const Worker& worker, const Frame& request, const Frame& result) {
  if (request->method == Method::kInitialize || request->method == Method::kDiscover) {
    return PromiseAnnouncements(result).Apply();
  }
  Splice splice(result.text());
  if (request->method == Method::kToolsCall || request->method == Method::kTasksResult) {
    AppendNotices(turn, worker, result, splice);
  } else if (IsListing(request->method)) {
    // A client that cached a list would not see the next generation's.
    if (const JsonView ttl = result->body["ttlMs"]) splice.Replace(ttl, "0");
    if (request->method == Method::kToolsList) {
      EditTools(turn.settings, result, splice);
    }
  }
  return splice.Apply();
}

void OverhearListing(Turn& turn, Worker& worker, const RunningCall& running, const Frame& result) {
  Books& books = turn.books;
  const Frame& request = running.call.request;
  const bool of_tools = request->method == Method::kToolsList;
  bool outdated = !worker.active();
  if (of_tools || request->method == Method::kPromptsList) {
    Listing& listing = of_tools ? worker.tools : worker.prompts;
    if (listing.Overhear(request, result, running.epoch, turn.settings.overrides))
      OnListed(turn, worker, listing);
    outdated =
        outdated &&
        !Compare(listing.catalog(), of_tools ? books.offer.tools : books.offer.prompts).empty();
  }
  books.cursors.OnIssued(request->method, result, !outdated);
  // This listing comes after the announcement of its successor's, and would be taken for that.
  if (outdated)
    Announce(turn,
             of_tools ? kTools : (request->method == Method::kPromptsList ? kPrompts : kResources));
}

void NoteEffects(Turn& turn, const Worker& worker, const Frame& request, Arrival arrival,
                 const Frame& response) {
  Books& books = turn.books;
  const Safety safety = books.SafetyOf(request, worker);
  if (safety.may_write()) books.last_answered_write = std::max(books.last_answered_write, arrival);
  RememberEffects(turn, worker, request, safety, response);
}

Failure TooLarge(const Settings& settings) {
  return Failure::Unknown(Failure::Reason::kFrameTooLarge,
                          Cat("The server's answer is ", OverTheLimits(settings)));
}

void Deliver(Turn& turn, Worker& worker, const Frame& response) {
  Books& books = turn.books;
  const RunningCall running = Land(turn, worker, response->id);
  const Call& call = running.call;
  const bool succeeded = response->kind == FrameKind::kResult;
  if (!std::exchange(worker.answered_a_call, true) && worker.active() &&
      worker.generation.release) {
    books.generations.set_fallback(worker.generation);
  }
  const Session::Terms terms = books.session.terms();
  books.session.OnAnswered(call.request, response);
  if (books.session.terms() != terms && worker.tools.failure()) worker.tools.OnChangeAnnounced();
  books.open_work.OnAnswered(call.request, call.arrival, response, worker.id, turn.now);

  if (call.batch && books.batches.bytes() + response.size() > turn.settings.max_frame) {
    Fail(turn, call, TooLarge(turn.settings));
  } else {
    Answer(turn, call, succeeded ? Edited(turn, worker, call.request, response) : response.text());
  }
  NoteEffects(turn, worker, call.request, call.arrival, response);
  worker.cancelled.OnAnswered(call.arrival, turn.settings);
  if (call.request->method == Method::kToolsCall) books.loop_guard.OnToolAnswered();
  if (call.request->method == Method::kDiscover) OnDiscovered(turn, worker, response);
  if (succeeded && IsListing(call.request->method))
    OverhearListing(turn, worker, running, response);
}

// `outcome` serves where it matters only how the request ended. It is `response` itself, unless
// that stands in for an oversize answer.
void Route(Turn& turn, Worker& worker, const Frame& response, const Frame& outcome) {
  Books& books = turn.books;
  const RequestId& id = response->id;
  if (const std::optional<Purpose> purpose = worker.asked.Take(id)) {
    OnPrivateAnswer(turn, worker, *purpose, *purpose == Purpose::kRestoring ? outcome : response);
  } else if (FindRunning(books, worker, id) != nullptr) {
    Deliver(turn, worker, response);
  } else if (AwaitsListen(worker, id)) {
    OnRestoreAnswered(turn, worker, response);
  } else if (!OnListenEnded(turn, worker, id, response)) {
    ++books.tally.dropped_frames;
    // The client no longer wants it, but the server did the work.
    if (const auto late = worker.cancelled.Free(id))
      NoteEffects(turn, worker, late->request, late->arrival, outcome);
  }
}

}  // namespace

void OnWorkerResponse(Turn& turn, Worker& worker, const Frame& response) {
  Route(turn, worker, response, response);
}

void OnOversizeResponse(Turn& turn, Worker& worker, const Frame& outline) {
  if (FindRunning(turn.books, worker, outline->id) != nullptr) {
    const Call call = Land(turn, worker, outline->id).call;
    if (call.request->method == Method::kInitialize) turn.books.session.OnInitializeLost();
    Fail(turn, call, TooLarge(turn.settings));
    return NoteEffects(turn, worker, call.request, call.arrival, outline);
  }
  const SharedText error = ComposeError(outline->id_text.text(), kInternalError,
                                        "[understudy] The server's answer is too large");
  const Line line = Decoder(Decoder::Source::kWorker).Decode(error.view());
  if (const auto* stand_in = std::get_if<Frame>(&line.content))
    Route(turn, worker, *stand_in, outline);
}

bool IsAwaited(Books& books, const Worker& worker, const RequestId& id) {
  return worker.asked.Has(id) || FindRunning(books, worker, id) != nullptr ||
         worker.cancelled.Find(id) != nullptr || AwaitsListen(worker, id) ||
         (worker.active() && books.memory.ledger.Has(Ledger::Kind::kListen, id.key()));
}

RunningCall* FindRunning(Books& books, const Worker& worker, const RequestId& id) {
  RunningCall* running = books.in_flight.Find(id);
  return running != nullptr && running->worker == worker.id ? running : nullptr;
}

}  // namespace understudy
