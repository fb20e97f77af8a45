#include "core/laws/bookkeeper.h"

#include <algorithm>
#include <utility>

#include "core/base/variants.h"
#include "core/json/splice.h"
#include "core/laws/messages.h"
#include "core/wire/compose.h"

namespace understudy::laws {
namespace {

using Role = LiveWorker::Role;

// A worker need never answer a probe. The oldest, which have the highest ids, are forgotten.
constexpr size_t kMaxPrivateRequests = 4096;

// Whether a private request to an active worker could have the very same bytes.
bool LooksLikeOurs(const Frame& request) {
  return HasPrivateId(request) && (IsListing(request->method) || request->method == Method::kPing ||
                                   request->method == Method::kDiscover);
}

// Of a batch's member. The batch may go out just before the acknowledgement of a listen in it.
bool MustBeInResponse(const OpenCall& member) {
  return member.owed() && member.method() != Method::kListen;
}

}  // namespace

void Bookkeeper::Record(const Event& event, std::span<const Action> actions, Deadline deadline) {
  Tell(&Law::OnEvent, event);
  if (!ledger_.exited) RecordEvent(event);
  for (const Action& action : actions) {
    const auto* log = std::get_if<action::Log>(&action);
    if (log == nullptr || log->occurrence != Occurrence::kWorkerActivated) continue;
    if (LiveWorker* worker = FindWorker(log->worker)) worker->ever_active = true;
  }
  for (const Action& action : actions) {
    Tell(&Law::OnAction, action);
    RecordAction(action);
  }
  CloseWhatIsNotOwed();
  Tell(&Law::OnStepEnd, event, deadline);
}

void Bookkeeper::RecordEvent(const Event& event) {
  if (LiveWorker* worker = FindWorker(WorkerOf(event.what))) RecordEventOf(*worker, event);
  Match(
      event.what, [&](const event::ClientLine& client) { RecordClientLine(client.line); },
      [&](const event::ClientInputEnded&) { ledger_.closing = true; },
      [&](const event::ShutdownRequested&) { ledger_.closing = ledger_.client_left = true; },
      [&](const event::ClientBackpressure& client) { ledger_.client_blocked = client.blocked; },
      [](const auto&) {});
}

void Bookkeeper::RecordEventOf(LiveWorker& worker, const Event& event) {
  worker.spawned |= Is<event::WorkerSpawned>(event.what);
  worker.failing |=
      Is<event::WorkerInputBroken, event::WorkerOutputEnded, event::WorkerExited>(event.what);
  Match(
      event.what, [&](const event::WorkerLine& output) { RecordWorkerLine(worker, output.line); },
      [&](const event::RequestFailed& failed) { RecordFailure(worker, failed); },
      [&](const event::SpawnFailed&) { RecordGone(worker, worker.sent); },
      [&](const event::WorkerGone& gone) {
        // Of a worker that has not even begun to end, it is an event that does not apply.
        if (worker.spawned && (worker.stopping || worker.failing)) RecordGone(worker, gone.unread);
      },
      [](const auto&) {});
}

void Bookkeeper::RecordClientLine(const Line& line) {
  Match(
      line.content, [](const Blank&) {}, [](const Glued&) {}, [](const Fragment&) {},
      [&](const Frame& frame) { RecordClientFrame(frame, std::nullopt); },
      [&](const Malformed& malformed) { RecordMalformed(malformed, std::nullopt); },
      [&](const Batch& batch) { RecordBatch(batch, &Bookkeeper::RecordClientFrame); },
      [&](const Oversize& oversize) {
        Match(
            oversize.outline, [&](const Frame& frame) { RecordOutline(frame, std::nullopt); },
            [&](const Batch& batch) { RecordBatch(batch, &Bookkeeper::RecordOutline); },
            [&](std::monostate) {
              OpenCall call;
              call.excused = true;
              Open(std::move(call));
            });
      });
}

void Bookkeeper::RecordBatch(const Batch& batch, FrameRecorder record) {
  const BatchId id = Increment(last_batch_);
  for (const auto& member : batch.members) {
    Match(
        member, [&](const Frame& frame) { (this->*record)(frame, id); },
        [&](const Malformed& malformed) { RecordMalformed(malformed, id); });
  }
}

void Bookkeeper::RecordOutline(const Frame& outline, std::optional<BatchId> batch) {
  if (outline->kind != FrameKind::kRequest) return;
  OpenCall call;
  call.id = outline->id;
  call.batch = batch;
  Open(std::move(call));
}

void Bookkeeper::RecordClientFrame(const Frame& frame, std::optional<BatchId> batch) {
  if (frame->kind != FrameKind::kRequest) {
    Tell(&Law::OnClientMessage, frame);
    if (frame->method == Method::kCancelled) Cancel(RequestId(frame->body["requestId"]));
    return;
  }
  OpenCall call;
  call.id = frame->id;
  const std::optional<Frame> meant = ledger_.has_agent_tools() ? MeantForWorker(frame) : frame;
  call.request = meant.value_or(frame);
  call.ours = !meant;
  call.batch = batch;
  call.ambiguous = LooksLikeOurs(frame);
  Open(std::move(call));
}

void Bookkeeper::RecordMalformed(const Malformed& malformed, std::optional<BatchId> batch) {
  OpenCall call;
  call.id = RequestId(JsonView(malformed.id_text));
  call.batch = batch;
  if (call.id.valid() && ledger_.FindCall(call.id) != nullptr) {
    // The error leaves out an id that is in flight, and we may not know whether this one is.
    call.excused = true;
    Open(call);
    call.id = {};
  }
  Open(std::move(call));
}

void Bookkeeper::RecordWorkerLine(LiveWorker& worker, const Line& line) {
  for (const Frame& frame : FramesIn(line)) {
    Tell(&Law::OnWorkerFrame, worker, frame);
    if (frame.is_response()) RecordAnswer(worker, Respelled(worker, frame));
  }
  // An oversize answer is the first all the same, though a batch may hide that it failed the call.
  const auto* oversize = std::get_if<Oversize>(&line.content);
  if (oversize == nullptr) return;
  for (const Frame& outline : oversize->Outlines()) {
    if (!outline.is_response()) continue;
    for (OpenCall* call : CallsWithId(Respelled(worker, outline)->id)) {
      if (worker.calls.contains(call->arrival) && call->answers.empty()) {
        Tell(&Law::OnAnswerOversize, *call);
        call->answers.push_back(outline);
      }
    }
  }
}

// A worker that was sent ids of only one type can mean only those.
Frame Bookkeeper::Respelled(const LiveWorker& worker, const Frame& answer) {
  const RequestId twin = answer->id.Twin();
  if (!twin.valid() || worker.private_requests.contains(answer->id) ||
      (answer->id.is_string() ? worker.had_numeric_string_id : worker.had_number_id)) {
    return answer;
  }
  const OpenCall* call = ledger_.FindCall(twin);
  return Reread(WithId(answer, call != nullptr && call->request
                                   ? std::string((*call->request)->id_text.text())
                                   : twin.Json()));
}

void Bookkeeper::RecordAnswer(LiveWorker& worker, const Frame& answer) {
  if (const auto asked = worker.private_requests.extract(answer->id)) {
    if (asked.mapped() == Method::kToolsList) RecordTools(worker, answer);
    Tell(&Law::OnPrivateAnswer, worker, asked.mapped(), answer);
  }
  if (const auto probe = worker.probes.extract(answer->id);
      probe && ledger_.calls.contains(probe.mapped()))
    RecordVerdict(ledger_.calls.at(probe.mapped()), answer);
  for (OpenCall* call : CallsWithId(answer->id)) {
    // An open listen is with every worker that the session was restored in.
    if (!call->acknowledged && !worker.calls.contains(call->arrival)) continue;
    if (call->method() == Method::kToolsList) RecordTools(worker, answer);
    Tell(&Law::OnCallAnswered, *call, worker, answer);
    if (call->answers.size() == 2) call->answers.pop_back();
    call->answers.push_back(answer);
  }
}

void Bookkeeper::RecordTools(LiveWorker& worker, const Frame& listing) {
  worker.declared.Learn(listing->body);
  ledger_.declared.Learn(listing->body);
}

void Bookkeeper::RecordProbe(LiveWorker& worker, const Frame& probe) {
  const JsonView request = probe->body["request"];
  for (const OpenCall* call : CallsWithId(RequestId(request["id"]))) {
    if (!call->request || call->request->root().text() != request.text()) continue;
    Tell(&Law::OnCallProbed, *call, worker);
    worker.probes[probe->id] = call->arrival;
  }
}

void Bookkeeper::RecordVerdict(OpenCall& call, const Frame& answer) {
  if (answer->kind != FrameKind::kResult) return;
  call.disproved |= answer->body["verdict"].Spells("not_run");
  const JsonView result = answer->body["result"];
  if (answer->body["verdict"].Spells("completed") && result.is_object())
    call.answers.push_back(Reread(ComposeResult((*call.request)->id_text.text(), result.text())));
}

void Bookkeeper::Orphan(OpenCall& call, const LiveWorker& worker, bool read) {
  Tell(&Law::OnCallOrphaned, call, worker, read);
  call.delivery.reset();
  if (!read) return;
  ++call.readers;
  call.disproved = false;
}

void Bookkeeper::RecordFailure(LiveWorker& worker, const event::RequestFailed& failed) {
  const RequestId id{JsonView(failed.id)};
  worker.private_requests.erase(id);
  for (OpenCall* call : CallsWithId(id)) {
    if (worker.calls.erase(call->arrival) > 0)
      Orphan(*call, worker, /*read=*/failed.fate == event::RequestFailed::Fate::kCut);
  }
}

void Bookkeeper::RecordGone(LiveWorker& worker, std::optional<ByteCount> unread) {
  const ByteCount taken = worker.sent - std::min(worker.sent, unread.value_or(ByteCount{}));
  for (const Arrival arrival : worker.calls) {
    OpenCall& call = ledger_.calls.at(arrival);
    Orphan(call, worker, /*read=*/call.delivery->offset < taken);
  }
  Tell(&Law::OnWorkerGone, worker);
  ledger_.workers.erase(WorkerId{worker.id});
}

void Bookkeeper::RecordAction(const Action& action) {
  if (LiveWorker* worker = FindWorker(WorkerOf(action))) {
    worker->stopping |= Is<action::CloseWorkerInput, action::SignalWorker>(action);
    worker->abandoned |= Is<action::AbandonWorker>(action);
    if (const auto* signal = std::get_if<action::SignalWorker>(&action))
      worker->killed |= signal->signal == Signal::kKill;
    if (const auto* send = std::get_if<action::SendToWorker>(&action))
      RecordToWorker(*worker, send->line);
  }
  Match(
      action, [&](const action::SendToClient& send) { RecordToClient(send.line); },
      [&](const action::StartWorker& start) {
        ledger_.workers[start.worker].id = start.worker;
        ledger_.workers[start.worker].first = !std::exchange(ledger_.last_started, start.worker);
      },
      [&](const action::Log& log) { RecordLog(log); },
      [&](const action::Exit&) { ledger_.closing = ledger_.exited = true; }, [](const auto&) {});
}

void Bookkeeper::RecordLog(const action::Log& log) {
  Tell(&Law::OnLog, log);
  if (log.occurrence == Occurrence::kClosing || log.occurrence == Occurrence::kFatal) {
    ledger_.closing = true;
  }
  if (log.occurrence == Occurrence::kStandingIn) {
    ledger_.standing_in = true;
    for (auto& [arrival, call] : ledger_.calls) call.met_stand_in = true;
  }
  ledger_.rescued |= log.occurrence == Occurrence::kRescued;
  if (log.occurrence == Occurrence::kRolloverStarted ||
      log.occurrence == Occurrence::kWorkerUnhealthy)
    ledger_.rolling_over = true;
  if (log.occurrence == Occurrence::kRolloverActivated) ledger_.rolling_over = false;
  LiveWorker* const worker = FindWorker(log.worker);
  if (worker == nullptr) return;
  switch (log.occurrence) {
    case Occurrence::kWorkerActivated:
      for (auto& [id, other] : ledger_.workers) {
        if (other.role == Role::kActive) other.role = Role::kRetiring;
      }
      worker->role = Role::kActive;
      worker->ever_active = true;
      ledger_.standing_in = false;
      break;
    case Occurrence::kStandingIn:
      Demote(*worker);
      break;
    case Occurrence::kWorkerRetiring:
      worker->role = Role::kRetiring;
      break;
    case Occurrence::kWorkerLost:
    case Occurrence::kWorkerStopped:
    case Occurrence::kCandidateFailed:
      worker->role = Role::kDismissed;
      break;
    default:
      break;
  }
}

// The client's requests that it holds have become ours.
void Bookkeeper::Demote(LiveWorker& worker) {
  worker.role = Role::kCandidate;
  worker.first = true;
  worker.ever_active = false;
  for (const Arrival arrival : std::exchange(worker.calls, {})) {
    OpenCall& call = ledger_.calls.at(arrival);
    worker.private_requests[call.id] = call.method();
    call.delivery.reset();
  }
}

void Bookkeeper::RecordToWorker(LiveWorker& worker, const SharedText& text) {
  const ByteCount offset = std::exchange(worker.sent, worker.sent + ByteCount{text.size() + 1});
  const Line line = decoder_.Decode(text.view());
  const auto* frame = std::get_if<Frame>(&line.content);
  if (frame == nullptr || text.view().find('\n') != std::string_view::npos) {
    return Tell(&Law::OnUnreadableOutput);
  }
  if ((*frame)->kind != FrameKind::kRequest) return Tell(&Law::OnMessageToWorker, worker, *frame);

  OpenCall* const call = CallSpelled(worker, text.view(), (*frame)->id);
  if (call != nullptr && !call->acknowledged) {
    worker.had_number_id |= !call->id.is_string();
    worker.had_numeric_string_id |= call->id.is_string() && call->id.Twin().valid();
  }
  if (call == nullptr || call->acknowledged || call->ambiguous) {
    Tell(&Law::OnPrivateRequest, worker, *frame);
    auto& pending = worker.private_requests;
    if (pending.size() == kMaxPrivateRequests) pending.erase(std::prev(pending.end()));
    pending[(*frame)->id] = (*frame)->method;
    if ((*frame)->method == Method::kCallProbe) RecordProbe(worker, *frame);
    return;
  }
  Tell(&Law::OnCallSent, *call, worker);
  if (call->delivery) ledger_.workers.at(call->delivery->worker).calls.erase(call->arrival);
  call->delivery = {worker.id, offset};
  worker.calls.insert(call->arrival);
}

void Bookkeeper::RecordToClient(const SharedText& text) {
  if (text.view().find('\n') != std::string_view::npos) return Tell(&Law::OnUnreadableOutput);
  const JsonView root(text.view());
  // A batch is taken apart first, since its brackets may make a member one level too deep.
  std::vector<Frame> frames;
  for (const JsonView part : root.is_array() ? root.Elements() : std::vector{root}) {
    const Line line = decoder_.Decode(part.text());
    const auto* frame = std::get_if<Frame>(&line.content);
    if (frame == nullptr || (root.is_array() && !frame->is_response())) {
      return Tell(&Law::OnUnreadableOutput);
    }
    frames.push_back(*frame);
  }
  if (frames.empty()) return Tell(&Law::OnUnreadableOutput);
  if (root.is_array()) return RecordBatchResponse(frames);
  if (frames[0].is_response()) return RecordResponse(frames[0]);
  Tell(&Law::OnMessageToClient, frames[0]);
  RecordListenNews(frames[0]);
}

void Bookkeeper::RecordResponse(const Frame& response) {
  std::vector<OpenCall*> calls = CallsWithId(response->id);
  // A listen outlives its batch, which cannot wait for it.
  std::erase_if(calls, [](const OpenCall* call) { return call->batch && !call->acknowledged; });
  if (calls.empty()) return Tell(&Law::OnStrayResponse, response);

  // Two share an id only during the step in which the newer one is refused.
  const bool refusal = (!calls.back()->request && !calls.back()->excused) ||
                       HasErrorCode(response, ledger_.settings.failures.repeated_id_code);
  const OpenCall& call = refusal ? *calls.back() : *calls.front();
  Tell(&Law::OnResponse, call, response);
  Close(call.arrival);
}

void Bookkeeper::RecordBatchResponse(const std::vector<Frame>& responses) {
  std::optional<BatchId> best;
  for (const OpenCall* call : CallsWithId(responses[0]->id)) {
    if (!call->batch || !Pair(*call->batch, responses)) continue;
    // Of batches that repeat each other's ids, the larger may yet explain a larger response.
    if (!best || ledger_.batches[*call->batch].size() <= ledger_.batches[*best].size()) {
      best = call->batch;
    }
  }
  if (!best) return Tell(&Law::OnStrayResponse, responses[0]);
  const std::vector<Arrival> answered = *Pair(*best, responses);
  for (size_t at = 0; at < responses.size(); ++at) {
    Tell(&Law::OnResponse, ledger_.calls.at(answered[at]), responses[at]);
    Close(answered[at]);
  }
  CloseBatch(*best);
}

std::optional<std::vector<Arrival>> Bookkeeper::Pair(BatchId batch,
                                                     const std::vector<Frame>& responses) {
  std::vector<Arrival> paired;
  std::set<Arrival> taken;
  for (const Frame& response : responses) {
    const OpenCall* choice = nullptr;
    for (const OpenCall* call : CallsWithId(response->id)) {
      if (call->batch != batch || taken.contains(call->arrival)) continue;
      if (choice == nullptr || (call->owed() && !MustBeInResponse(*choice))) choice = call;
    }
    if (choice == nullptr) return std::nullopt;
    paired.push_back(choice->arrival);
    taken.insert(choice->arrival);
  }
  for (const Arrival member : ledger_.batches[batch]) {
    if (MustBeInResponse(ledger_.calls.at(member)) && !taken.contains(member)) return std::nullopt;
  }
  return paired;
}

void Bookkeeper::RecordListenNews(const Frame& notification) {
  const bool ends = notification->method == Method::kCancelled;
  if (!ends && notification->method != Method::kListenAcknowledged) return;
  const RequestId id(ends ? notification->body["requestId"] : notification->subscription);
  for (OpenCall* call : CallsWithId(id)) {
    if (call->method() != Method::kListen) continue;
    (ends ? call->excused : call->acknowledged) = true;
    released_.push_back(call->arrival);
  }
}

void Bookkeeper::Open(OpenCall call) {
  call.arrival = Increment(last_arrival_);
  call.met_stand_in = ledger_.standing_in;
  if (call.id.valid()) {
    // A batch hides when a member is answered, and so whether its id is free again.
    for (OpenCall* other : CallsWithId(call.id)) {
      if (other->batch || call.batch) other->ambiguous = call.ambiguous = true;
    }
  }
  if (call.batch) ledger_.batches[*call.batch].push_back(call.arrival);
  if (call.excused) released_.push_back(call.arrival);
  Tell(&Law::OnCallArrived, call);
  ledger_.calls_by_id.emplace(call.id, call.arrival);
  ledger_.calls.emplace(call.arrival, std::move(call));
}

void Bookkeeper::Cancel(const RequestId& id) {
  for (OpenCall* call : CallsWithId(id)) {
    if (!call->request || call->method() == Method::kInitialize) continue;
    call->cancelled = true;
    released_.push_back(call->arrival);
  }
}

void Bookkeeper::Close(Arrival arrival) {
  const OpenCall& call = ledger_.calls.at(arrival);
  Tell(&Law::OnCallClosed, call);
  if (call.delivery) ledger_.workers.at(call.delivery->worker).calls.erase(arrival);
  if (call.batch) std::erase(ledger_.batches[*call.batch], arrival);
  auto entry = ledger_.calls_by_id.lower_bound(call.id);
  while (entry->second != arrival) ++entry;
  ledger_.calls_by_id.erase(entry);
  ledger_.calls.erase(arrival);
}

void Bookkeeper::CloseBatch(BatchId batch) {
  for (const Arrival member : std::exchange(ledger_.batches[batch], {})) {
    OpenCall& call = ledger_.calls.at(member);
    call.batch.reset();
    const bool lives_on = call.acknowledged || (call.owed() && call.method() == Method::kListen);
    if (!lives_on || call.cancelled) Close(member);
  }
  ledger_.batches.erase(batch);
}

void Bookkeeper::CloseWhatIsNotOwed() {
  for (const Arrival arrival : std::exchange(released_, {})) {
    const auto found = ledger_.calls.find(arrival);
    if (found == ledger_.calls.end()) continue;
    const OpenCall& call = found->second;
    if (!call.batch) {
      if (call.cancelled || call.excused) Close(arrival);
    } else if (std::ranges::none_of(ledger_.batches[*call.batch], [&](Arrival member) {
                 return ledger_.calls.at(member).owed();
               })) {
      CloseBatch(*call.batch);
    }
  }
}

std::vector<OpenCall*> Bookkeeper::CallsWithId(const RequestId& id) {
  std::vector<OpenCall*> calls;
  for (auto [entry, end] = ledger_.calls_by_id.equal_range(id); entry != end; ++entry) {
    calls.push_back(&ledger_.calls.at(entry->second));
  }
  return calls;
}

OpenCall* Bookkeeper::CallSpelled(const LiveWorker& worker, std::string_view text,
                                  const RequestId& id) {
  for (OpenCall* call : CallsWithId(id)) {
    if (!call->request || call->ours || call->request->text().view() != text) continue;
    // A restoring request is a client's old frame under a private id, which a held call may have.
    if (!worker.ever_active && HasPrivateId(*call->request)) continue;
    return call;
  }
  return nullptr;
}

LiveWorker* Bookkeeper::FindWorker(std::optional<WorkerId> id) {
  const auto found = id ? ledger_.workers.find(*id) : ledger_.workers.end();
  return found == ledger_.workers.end() ? nullptr : &found->second;
}

}  // namespace understudy::laws
