#include "core/engine/stand_in.h"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

// Hosts drop a server that has not opened in 30 s, and some in 10.
constexpr Duration kPatienceWithSnapshot = 8s;
constexpr Duration kPatienceWithout = 25s;
constexpr Duration kLongestLoad = 1s;
constexpr Duration kFreshSnapshot = 24h;

bool CanAnswer(const Engine& engine, const Snapshot& script, bool rescuing, const Call& call) {
  if (!call.is_request()) return false;
  const Frame& request = call.request;
  const Session& session = engine.session;
  const bool modern = Is<Dialect::Modern>(session.dialect().era());
  if (modern && !request->version.Spells(session.dialect().version())) return false;
  switch (request->method) {
    case Method::kInitialize:
      return !session.live() && script.Find(Method::kInitialize) != nullptr;
    case Method::kDiscover:
      return script.Find(Method::kDiscover) != nullptr;
    case Method::kPing:
      return !modern;
    case Method::kSetLevel:
      return session.opened_in_place() &&
             engine.restore_log.HasRoom(RestoreLog::Kind::kLogLevel, request);
    case Method::kListen:
      return modern && !request->body["notifications"]["resourceSubscriptions"] &&
             engine.restore_log.HasRoom(RestoreLog::Kind::kListen, request);
    default:
      return IsListing(request->method) && session.live() && !request->body["cursor"].is_string() &&
             (rescuing || script.Find(request->method) != nullptr);
  }
}

void AnswerInPlace(StepContext& step, const Call& call) {
  Engine& engine = step.engine;
  const Frame& request = call.request;
  const Method method = request->method;
  const Snapshot& script = engine.stand_in.script();
  const Frame* known = script.Find(method);
  if (method == Method::kListen) {
    if (!engine.restore_log.Record(RestoreLog::Kind::kListen, request->id.key(), request))
      return Fail(step, call,
                  Failure::NotStarted(Failure::Reason::kOverloaded, "Too many listens are open"));
    Forget(step, call);
    return step.SendToClient(engine.session.dialect().Acknowledge(request));
  }
  if (IsListing(method)) {
    engine.stand_in.OnListed(method);
    if (script.List(method))
      return Answer(step, call, ComposeList(engine, request, script.List(method).text()));
    if (known == nullptr || engine.stand_in.rescued())
      return Answer(step, call, ComposeList(engine, request, "[]"));
  }
  if (method == Method::kSetLevel)
    UNDERSTUDY_CHECK(engine.restore_log.Record(RestoreLog::Kind::kLogLevel, {}, request));
  if (known == nullptr) return Answer(step, call, engine.session.dialect().Result(request, {}));
  if (method == Method::kInitialize) engine.session.OpenInPlace(request, *known);
  Answer(step, call, AsClientSees(engine, method, Reread(WithId(*known, request->id_text.text()))));
}

// It goes on with its start. What it answers to the client's requests is ours now.
void TakeOverCalls(StepContext& step, Worker& worker) {
  Engine& engine = step.engine;
  Candidate candidate = Candidate::First();
  for (const RunningCall& running : engine.in_flight.TakeAll(worker.id)) {
    const Frame& request = running.call.request;
    AnswerInPlace(step, running.call);
    if (request->method == Method::kInitialize && candidate.in<stage::Starting>()) {
      worker.asked.Remember(request->id, Purpose::kOpening);
      candidate.AwaitOpening(Method::kInitialize);
    } else if (request->method == Method::kListen) {
      step.NotifyWorker(worker,
                        ComposeCancellation(request->id_text.text(), "It will be opened again"));
    } else {
      worker.asked.Remember(request->id, Purpose::kLiveness);
    }
  }
  candidate.OpenUnder(engine.session.terms());
  engine.workers.Demote(worker, std::move(candidate));
}

std::vector<const Call*> UnansweredCalls(const Engine& engine) {
  std::vector<const Call*> calls = engine.queue.List();
  for (const RunningCall* running : engine.in_flight.List()) calls.push_back(&running->call);
  return calls;
}

// A worker that has been given real work must finish its opening with the client.
bool MayBegin(Engine& engine, const Snapshot& script, bool rescuing) {
  const auto can_answer = [&](const Call* call) {
    return CanAnswer(engine, script, rescuing, *call);
  };
  const Worker* active = engine.workers.active();
  const bool is_free = active == nullptr
                           ? !engine.workers.in<service::AwaitingExit>()
                           : active->exposure.only_opened() && engine.workers.size() == 1;
  return is_free && !engine.in_flight.Any([&](const RunningCall& running) {
    return active == nullptr || running.garbled || !can_answer(&running.call);
  }) && (rescuing || std::ranges::any_of(UnansweredCalls(engine), can_answer));
}

bool HasWaited(const Engine& engine, Duration patience) {
  const std::optional<Instant> since = engine.stand_in.waiting_since();
  return since && *since + patience <= engine.now();
}

bool IsBroken(const Engine& engine) {
  const auto* stopped = std::get_if<service::Stopped>(&engine.workers.service());
  const bool is_late = !engine.stand_in.active() && engine.snapshots.loaded() == nullptr &&
                       HasWaited(engine, kPatienceWithout);
  const bool gave_up = stopped != nullptr && stopped->gave_up;
  return !engine.closing.begun() && ((engine.settings.develops() && (gave_up || is_late)) ||
                                     (engine.lockout.active() && gave_up));
}

// It is in the past tense, since some clients show it for the rest of the session.
void OfferAgentTools(StepContext& step, std::string_view state, const FailureReport& failure) {
  if (const Lockout& lockout = step.engine.lockout; lockout.active()) {
    step.Log(Occurrence::kRescued, "keeping the session open until the user has signed in");
    return step.engine.stand_in.Rescue(
        Cat("When this session opened, the server turned it away, so its tools are missing. Tell "
            "the user that ",
            lockout.remedy(), ". Its tools then appear, with no restart."));
  }
  step.Log(Occurrence::kRescued,
           Cat("keeping the session open with the agent tools: the server ", state));
  step.engine.stand_in.Rescue(
      Cat("When this session opened, the server ", state, ": ", failure.what,
          ". If its code is at fault, mend it and call understudy_reload.",
          failure.output.empty() ? "" : "\nLast output:\n", failure.output));
}

void Rescue(StepContext& step) {
  Engine& engine = step.engine;
  if (const std::optional<FailureReport>& outage = engine.failures.outage()) {
    OfferAgentTools(step, "could not start", *outage);
  } else {
    OfferAgentTools(step, "was not ready",
                    {Cat(engine.rollover.in<rollover::Building>() ? "its build was still running"
                                                                  : "it was still starting",
                         " after ", Spell(kPatienceWithout)),
                     {}});
  }
  if (engine.stand_in.listed().contains(Method::kToolsList)) Announce(step, kTools);
}

std::optional<Snapshot> ScriptIfDue(const Engine& engine) {
  const Snapshots::Loaded* loaded = engine.snapshots.loaded();
  if (loaded != nullptr) {
    const bool at_once = engine.settings.lazy && engine.workers.in<service::Unstarted>() &&
                         loaded->age <= kFreshSnapshot;
    if (at_once || HasWaited(engine, kPatienceWithSnapshot) || IsBroken(engine))
      return loaded->snapshot;
  }
  if (!IsBroken(engine)) return std::nullopt;
  for (const Call* call : UnansweredCalls(engine)) {
    if (call->request->method == Method::kInitialize)
      return Snapshot::OfNothing(call->request->body["protocolVersion"]);
  }
  return Snapshot::OfNothing({});
}

void BeginIfDue(StepContext& step) {
  Engine& engine = step.engine;
  std::optional<Snapshot> script = ScriptIfDue(engine);
  const bool rescuing = IsBroken(engine);
  if (!script || !MayBegin(engine, *script, rescuing)) return;
  if (const Frame* discovery = script->Find(Method::kDiscover);
      discovery != nullptr && (*discovery)->kind == FrameKind::kResult)
    engine.session.LearnCapabilities(Method::kDiscover, *discovery);
  engine.stand_in.Begin(*std::move(script));
  Worker* const active = engine.workers.active();
  if (active != nullptr) {
    step.Log(Occurrence::kStandingIn, *active, "is slow to start; answering the opening for it");
  } else {
    step.Log(Occurrence::kStandingIn, "answering the opening for the server, which is not running");
  }
  if (rescuing && !engine.stand_in.rescued()) Rescue(step);
  if (active != nullptr) TakeOverCalls(step, *active);
}

void EndStandIn(Engine& engine) {
  engine.stand_in.End();
  engine.snapshots.DropLoaded();
}

// MCP has no way to announce a change of them.
void CompareInstructions(Engine& engine, const Worker& worker) {
  constexpr size_t kLongestInstructions = 8192;
  const std::optional<Frame>& real = worker.greeting() ? worker.greeting() : worker.discovery();
  const Frame* told =
      engine.stand_in.script().Find(worker.greeting() ? Method::kInitialize : Method::kDiscover);
  if (!real || told == nullptr) return;
  const std::string instructions = (*real)->body["instructions"].String();
  if (instructions != (*told)->body["instructions"].String())
    engine.notices.OnOtherInstructions(Abridge(instructions, kLongestInstructions));
}

SharedCatalog CatalogIn(const Engine& engine, Method listing) {
  auto catalog = std::make_shared<Catalog>();
  catalog->AddPage(engine.stand_in.script().List(listing), {});
  return catalog;
}

std::optional<SharedText> HeldAnswer(const Engine& engine, const Frame& request) {
  const Dialect& dialect = engine.session.dialect();
  const bool modern = Is<Dialect::Modern>(dialect.era());

  if (modern && !request->version.Spells(dialect.version())) return std::nullopt;
  if (request->method == Method::kDiscover && modern && engine.published.discovery()) {
    const Frame& held = *engine.published.discovery();
    Splice answer = PromiseAnnouncements(held);
    return answer.Replace(held->id_text, request->id_text.text()).Apply();
  }
  if (request->method != Method::kToolsList || request->body["cursor"] ||
      !engine.published.tools()) {
    return std::nullopt;
  }
  return ComposeList(engine, request, JsonArray(engine.published.tools()->Definitions()));
}

std::optional<SharedText> OwnAnswer(const Engine& engine, const Frame& request) {
  if (const Frame* kept = engine.finished_tasks.AnswerTo(request);
      kept && !engine.open_work.OwnerOf(request))
    return WithId(*kept, request->id_text.text());
  const auto* stopped = std::get_if<service::Stopped>(&engine.workers.service());
  if (stopped == nullptr) return std::nullopt;
  if (request->method == Method::kPing) return engine.session.dialect().Result(request, {});
  if (stopped->gave_up || !engine.settings.idle_stop || engine.rollover.under_way() ||
      engine.stand_in.active())
    return std::nullopt;
  return HeldAnswer(engine, request);
}

}  // namespace

void AdvanceStandIn(StepContext& step) {
  Engine& engine = step.engine;
  if (engine.stand_in.over()) return;
  if (engine.published.tools()) return EndStandIn(engine);
  if (!engine.stand_in.active() && engine.queue.requests() + engine.in_flight.size() > 0)
    BeginIfDue(step);
  if (!engine.stand_in.active()) return;
  if (IsBroken(engine) && !engine.stand_in.rescued()) Rescue(step);
  // One at a time, since an answer may open the session for the next.
  for (const Call* call : engine.queue.List()) {
    if (CanAnswer(engine, engine.stand_in.script(), engine.stand_in.rescued(), *call))
      AnswerInPlace(step, *engine.queue.Take(RequestId(call->request->id)));
  }
}

Deadline StandInDeadline(const Engine& engine) {
  const std::optional<Instant> since = engine.stand_in.waiting_since();
  if (engine.stand_in.over() || engine.stand_in.active() || !since ||
      engine.queue.requests() + engine.in_flight.size() == 0) {
    return std::nullopt;
  }
  if (AwaitsSnapshot(engine)) return *engine.snapshots.awaited_since() + kLongestLoad;
  const bool has_snapshot = engine.snapshots.loaded() != nullptr;
  const Instant due = *since + (has_snapshot ? kPatienceWithSnapshot : kPatienceWithout);
  return (has_snapshot || engine.settings.develops()) && due > engine.now() ? Deadline(due)
                                                                            : std::nullopt;
}

bool AwaitsSnapshot(const Engine& engine) {
  const std::optional<Instant> since = engine.snapshots.awaited_since();
  return engine.settings.lazy && engine.settings.remembers && !engine.stand_in.active() && since &&
         engine.now() < *since + kLongestLoad;
}

void NoteServerAnswered(StepContext& step, const Frame& request, const Frame& response) {
  const bool is_preliminary =
      request->method == Method::kDiscover || request->method == Method::kPing;
  if (is_preliminary || response->kind == FrameKind::kError) {
    step.engine.stand_in.OnSignOfLife();
  } else {
    EndStandIn(step.engine);
  }
}

bool ListInPlace(StepContext& step, const Call& call, const FailureReport& failure) {
  Engine& engine = step.engine;
  if (call.request->method != Method::kToolsList || engine.published.tools() ||
      call.request->body["cursor"].is_string())
    return false;
  engine.published.OnClientLacksTools();
  if (!(step.settings.develops() || engine.lockout.active()) || engine.closing.begun())
    return false;
  OfferAgentTools(step, "could not list its tools", engine.failures.outage().value_or(failure));
  Answer(step, call, ComposeList(engine, call.request, "[]"));
  return true;
}

void HandOver(StepContext& step, const Worker& worker) {
  Engine& engine = step.engine;
  if (worker.greeting()) engine.session.LearnCapabilities(Method::kInitialize, *worker.greeting());
  CompareInstructions(engine, worker);
  const std::set<Method>& listed = engine.stand_in.listed();
  const auto was_wrong = [&](const Listing& real) {
    return listed.contains(real.method()) &&
           (!real.settled() || !Compare(CatalogIn(engine, real.method()), real.catalog()).empty());
  };
  const bool tells_of_failure = engine.stand_in.rescued() && listed.contains(Method::kToolsList);
  if (tells_of_failure || was_wrong(worker.tools)) Announce(step, kTools);
  if (was_wrong(worker.prompts)) Announce(step, kPrompts);
  if (listed.contains(Method::kResourcesList) || listed.contains(Method::kTemplatesList))
    Announce(step, kResources);
  EndStandIn(engine);
}

SharedCatalog OfferedTools(const Engine& engine) {
  return engine.stand_in.active() ? CatalogIn(engine, Method::kToolsList)
                                  : engine.published.tools();
}

bool AnswerWithoutWorker(StepContext& step, const Call& call) {
  std::optional<SharedText> answer = OwnAnswer(step.engine, call.request);
  if (answer) Answer(step, call, std::move(*answer));
  return answer.has_value();
}

}  // namespace understudy
