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
SharedText Edited(Turn& turn, const Worker& worker, const Call& call, const Frame& result) {
  const Frame& request = call.request;
  if (request->method == Method::kInitialize || request->method == Method::kDiscover) {
    return PromiseAnnouncements(result).Apply();
  }
  Splice splice(result.text());
  if (request->method == Method::kToolsCall || request->method == Method::kTasksResult) {
    AppendNotices(turn, worker, call, result, splice);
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
  books.open_work.OnAnswered(call.request, response, {worker.id, call.arrival, running.may_write},
                             turn.now);

  if (call.batch && books.batches.bytes() + response.size() > turn.settings.max_frame) {
    Fail(turn, call, TooLarge(turn.settings));
  } else {
    Answer(turn, call, succeeded ? Edited(turn, worker, call, response) : response.text());
  }
  RememberEffects(turn, worker, call.request, response);
  if (succeeded && !response->is_error.is_true()) books.memory.context.OnSucceeded(call.arrival);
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
  worker.loaded = true;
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
      RememberEffects(turn, worker, late->request, outcome);
  }
}

bool IsOurs(const Worker& worker, const RequestId& id) {
  return worker.asked.Has(id) || AwaitsListen(worker, id);
}

// `response` has a usable id.
Frame ErrorInPlaceOf(const Frame& response, std::string_view why) {
  const SharedText error = ComposeError(response->id_text.text(), kInternalError,
                                        Cat("[understudy] The server's answer ", why));
  return std::get<Frame>(Decoder(Decoder::Source::kWorker).Decode(error.view()).content);
}

}  // namespace

void OnWorkerResponse(Turn& turn, Worker& worker, const Frame& response) {
  Route(turn, worker, response, response);
}

void OnOversizeResponse(Turn& turn, Worker& worker, const Frame& outline) {
  if (FindRunning(turn.books, worker, outline->id) != nullptr) {
    worker.loaded = true;
    const Call call = Land(turn, worker, outline->id).call;
    if (call.request->method == Method::kInitialize) turn.books.session.OnInitializeLost();
    Fail(turn, call, TooLarge(turn.settings));
    return RememberEffects(turn, worker, call.request, outline);
  }
  if (!outline->id.valid()) {
    ++turn.books.tally.dropped_frames;
    return;
  }
  Route(turn, worker, ErrorInPlaceOf(outline, "is too large"), outline);
}

void OnGarbledResponse(Turn& turn, Worker& worker, const Frame& response) {
  const Settings& settings = turn.settings;
  const Duration grace = settings.cancel_grace.value_or(kDefaultCancelGrace);
  if (RunningCall* running = FindRunning(turn.books, worker, response->id)) {
    if (std::exchange(running->garbled, true)) return;
    const bool is_safe =
        turn.books.SafetyOf(running->call.request, worker).repeat() != Safety::Repeat::kNever;
    KeepEarliest(running->patience,
                 Timeout(is_safe ? grace : settings.hang_timeout.value_or(kDefaultHangTimeout)));
    turn.books.in_flight.SetTimeout(*running, After(turn.attended_now(), running->patience));
    turn.Log(Occurrence::kWarning, worker,
             Cat("printed a response behind other text; it is not taken for the answer to ",
                 LabelOf(running->call.request)));
  } else if (IsOurs(worker, response->id) &&
             std::ranges::none_of(worker.garbled, [&](const Worker::Garbled& earlier) {
               return earlier.stand_in->id == response->id;
             })) {
    worker.garbled.push_back(
        {ErrorInPlaceOf(response, "came behind other text"), turn.now + grace});
  }
}

void ExpireGarbled(Turn& turn) {
  for (auto& [id, worker] : turn.books.workers) {
    while (IsDue(GarbledDeadline(worker), turn.now)) {
      const Frame stand_in = std::move(worker.garbled.front().stand_in);
      worker.garbled.pop_front();
      if (IsOurs(worker, stand_in->id)) Route(turn, worker, stand_in, stand_in);
    }
  }
}

Deadline GarbledDeadline(const Worker& worker) {
  return worker.garbled.empty() ? Deadline() : worker.garbled.front().due;
}

RunningCall* FindRunning(Books& books, const Worker& worker, const RequestId& id) {
  RunningCall* running = books.in_flight.Find(id);
  return running != nullptr && running->worker == worker.id ? running : nullptr;
}

}  // namespace understudy
