#include "core/engine/session_state.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/mcp/checkpoint.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

using Kind = RestoreLog::Kind;
using Unjudged = UnjudgedCalls::Entry;

void Pin(StepContext& step, WorkerId id, const std::string& cause) {
  const Worker* worker = step.engine.workers.Find(id);
  if (worker == nullptr || !worker->active()) {
    LoseState(step, Cat(cause, ", in a worker that has since been replaced"));
  } else if (step.engine.pinned.PinTo({id, cause})) {
    step.Log(Occurrence::kPinned, *worker, Cat("is pinned: ", cause));
  }
}

// A remote worker may answer after its successor was restored.
bool ComesTooLate(const Engine& engine, WorkerId worker) {
  const Worker* active = engine.workers.active();
  return engine.settings.remote && active != nullptr && active->id != worker;
}

void NoteCheckpointedChange(StepContext& step, const Unjudged& call) {
  Engine& engine = step.engine;
  const Worker* worker = engine.workers.Find(call.worker);
  if (worker != nullptr && worker->active()) return engine.checkpoints.OnChanged(call.worker);
  if (engine.workers.active() == nullptr) engine.restore_log.Erase(Kind::kCheckpoint, {});
  LoseState(step, Cat("the tool ", Abridge(call.request->tool, 100),
                      " changed it in a worker that has since been replaced"));
}

void Judge(StepContext& step, const Unjudged& call, const Contract& contract) {
  const auto pin = [&](std::string_view why) {
    Pin(step, call.worker, Cat("the tool ", Abridge(call.request->tool, 100), " left state ", why));
  };
  if (Is<Contract::Pinning>(contract.state)) pin("that cannot be moved");
  if (Is<Contract::Checkpointed>(contract.state)) {
    // A remote server may be others' too, and their state is not ours to put back.
    if (step.settings.remote) return pin("in a remote server");
    return call.began_task ? pin("through a task, which no checkpoint follows")
                           : NoteCheckpointedChange(step, call);
  }
  const auto* rule = std::get_if<Contract::Journaled>(&contract.state);
  if (rule == nullptr || call.failed) return;
  const std::optional<std::string> key = JournalKey(call.request, *rule);
  if (ComesTooLate(step.engine, call.worker)) {
    pin("after the journal was sent on");
  } else if (!call.repeatable) {
    pin("through a task or several rounds, which cannot be journaled");
  } else if (!key) {
    pin("but its call lacks the journal's key");
  } else if (!step.engine.restore_log.Record(Kind::kJournal, *key, call.request)) {
    pin("and the journal is full");
  }
}

// By the last whole listing that has the tool, current or not: none that is better will come in
// time.
void JudgeOldest(StepContext& step, const Worker& lister) {
  const Unjudged call = step.engine.unjudged.TakeOldest();
  const Catalog::Entry* entry = nullptr;
  for (const SharedCatalog* tools : {&lister.tools.last_whole(), &step.engine.published.tools(),
                                     &step.engine.unjudged.tools_seen()}) {
    if (entry == nullptr && *tools) entry = (*tools)->Find(call.request->tool);
  }
  Judge(step, call,
        entry ? entry->contract : step.engine.SafetyOf(call.request, lister).contract());
}

void Lose(StepContext& step, Setups& setups, const Worker& successor) {
  Engine& engine = step.engine;
  // A call that returned before its tool was listed had only its name to go by.
  const SharedCatalog& tools =
      engine.published.tools() ? engine.published.tools() : successor.tools.catalog();
  LostSetups lost = setups.Lose([&](const std::string& tool, bool named) {
    const Catalog::Entry* entry = tools ? tools->Find(tool) : nullptr;
    if (entry == nullptr || Is<Contract::Pinning>(entry->contract.state)) return true;
    return named ? entry->contract.state_is_unknown()
                 : !entry->contract.IsExcused(tools->shared_words());
  });
  if (!lost.any()) return;
  std::set<std::string> names;
  for (const Gist& call : lost.calls) names.insert(call.tool);
  std::string list;
  for (const std::string& name : names) list += Cat(list.empty() ? "" : ", ", name);
  step.Log(Occurrence::kContextLost, successor,
           list.empty() ? "lacks whatever earlier calls had set up"
                        : Cat("lacks whatever these tools had set up: ", list));
  engine.guard.OnSetupsLost(std::move(lost));
}

void RememberSetup(StepContext& step, const Worker& worker, const Frame& request,
                   const Setup& setup, bool writes, bool failed) {
  Engine& engine = step.engine;
  if (step.settings.stateless) return;
  const Worker* active = engine.workers.active();
  if (active == nullptr || active == &worker)
    return engine.setups.OnAnswered(request, setup, writes, failed);
  // It has taken effect in a worker that has been replaced since.
  Setups in_vain;
  in_vain.OnAnswered(request, setup, writes, failed);
  Lose(step, in_vain, *active);
}

void RememberAnsweredSetup(StepContext& step, const Worker& worker, const Frame& request,
                           const Safety& safety, const Frame& response) {
  const bool failed = response->kind == FrameKind::kError || response->is_error.is_true();
  if (failed) {
    const double code = response->body["code"].Number().value_or(0);
    const bool has_no_such_tool =
        !safety.listed() && worker.tools.current() && worker.tools.catalog();
    if (code == kMethodNotFound || code == kInvalidParams || has_no_such_tool) return;
  }
  Setup setup = safety.setup();
  if (Is<Contract::Pinning>(safety.contract().state)) setup.sign = Setup::Sign::kNamed;
  RememberSetup(step, worker, request, setup, safety.may_write(), failed);
}

void RememberToolCall(StepContext& step, const Worker& worker, const Frame& request,
                      const Safety& safety, const Frame& result) {
  UnjudgedCalls& unjudged = step.engine.unjudged;
  // A listing that failed says nothing of what a tool leaves behind.
  const bool all_listed = worker.tools.current() && worker.tools.catalog();
  const bool known = safety.listed() || all_listed || !safety.contract().stateless();
  if (known && safety.contract().stateless()) return;
  if (result->result_type.Spells("input_required") &&
      Is<Contract::Journaled>(safety.contract().state)) {
    return;  // Its last round is what counts.
  }
  Unjudged call{request, worker.id, result->is_error.is_true(),
                !IsContinuation(request) && !LeavesWorkOpen(result),
                static_cast<bool>(TaskIn(result))};
  if (known && (unjudged.empty() ||
                Is<Contract::Pinning, Contract::Checkpointed>(safety.contract().state))) {
    return Judge(step, call, safety.contract());
  }

  // A known call waits behind unknown ones, to keep the journal in order.
  unjudged.Add(std::move(call));
  while (unjudged.overfull()) JudgeOldest(step, worker);
  // Its successor has listed the tools already, so no listing is to come.
  if (ComesTooLate(step.engine, worker.id)) JudgeUnlisted(step, *step.engine.workers.active());
}

bool ChangesCheckpoint(const StepContext& step, const Worker& worker, const Frame& request) {
  return worker.active() && !step.settings.remote &&
         Is<Contract::Checkpointed>(step.engine.SafetyOf(request, worker).contract().state);
}

}  // namespace

void RememberEffects(StepContext& step, const Worker& worker, const Frame& request,
                     const Frame& response) {
  const Safety safety = step.engine.SafetyOf(request, worker);
  if (request->method == Method::kToolsCall)
    RememberAnsweredSetup(step, worker, request, safety, response);
  if (response->kind != FrameKind::kResult || response->is_error.is_true())
    step.engine.turns.OnFailed(request->id);
  if (response->kind != FrameKind::kResult) {
    // A handler may have made its change before it threw.
    if (ChangesCheckpoint(step, worker, request)) step.engine.checkpoints.OnChanged(worker.id);
    return;
  }
  RestoreLog& restore_log = step.engine.restore_log;
  const auto record = [&](Kind kind, const std::string& key) {
    if (!restore_log.Record(kind, key, request))
      Pin(step, worker.id, "it has too many settings to restore");
    if (ComesTooLate(step.engine, worker.id))
      Pin(step, worker.id, Cat(LabelOf(request), " took effect"));
  };
  if (request->method == Method::kToolsCall) {
    RememberToolCall(step, worker, request, safety, response);
  } else if (request->method == Method::kSetLevel) {
    record(Kind::kLogLevel, {});
  } else if (request->method == Method::kSubscribe) {
    record(Kind::kSubscription, request->body["uri"].String());
  } else if (request->method == Method::kUnsubscribe) {
    restore_log.Erase(Kind::kSubscription, request->body["uri"].String());
  }
}

void RememberPossibleSetup(StepContext& step, const Worker& worker, const Frame& request) {
  const Safety safety = step.engine.SafetyOf(request, worker);
  Setup setup = safety.setup();
  setup.ends_transaction = false;
  if (setup.is_evident())
    RememberSetup(step, worker, request, setup, safety.may_write(), /*failed=*/false);
}

void RememberCancelled(StepContext& step, const Worker& worker, const Frame& request) {
  RememberPossibleSetup(step, worker, request);
  if (ChangesCheckpoint(step, worker, request)) step.engine.checkpoints.OnCancelled(worker.id);
}

void LoseSetups(StepContext& step, const Worker& successor) {
  Engine& engine = step.engine;
  // Over HTTP that revision has no session to lose, and a new worker need not mean a restart.
  if (step.settings.remote && Is<Dialect::Modern>(engine.session.dialect().era()))
    engine.setups.OnRestartAsked();
  Lose(step, engine.setups, successor);
  if (engine.guard.up() && engine.notices.restart())
    engine.guard.OnRestart(*engine.notices.restart());
  if (!step.settings.shared) return;
  engine.notices.TakeRestart();
  if (engine.guard.up()) engine.guard.End(Arrival{NumberOf(engine.queue.last_arrival()) + 1});
}

std::optional<std::string> WhyPinned(const Engine& engine) {
  if (engine.pinned.pin()) return engine.pinned.pin()->cause;
  // An unhealthy worker could not commit it.
  const bool is_open = engine.setups.in_transaction() && engine.workers.active() != nullptr &&
                       !engine.rollover.renews() &&
                       (engine.in_flight.size() > 0 || PinDeadline(engine));
  return is_open ? std::optional("a transaction is open") : std::nullopt;
}

Deadline PinDeadline(const Engine& engine) {
  const Instant lapses =
      engine.workers.last_activity() + engine.settings.hang_timeout.value_or(kDefaultHangTimeout);
  return engine.setups.in_transaction() && engine.now() < lapses ? Deadline(lapses) : std::nullopt;
}

void JudgeUnlisted(StepContext& step, const Worker& lister) {
  UnjudgedCalls& calls = step.engine.unjudged;
  const bool has_listing = calls.tools_seen() != nullptr;
  for (size_t left = calls.size(); left > 0; --left) {
    if (has_listing ||
        !step.engine.SafetyOf(calls.oldest().request, lister).contract().stateless()) {
      JudgeOldest(step, lister);
    } else {
      calls.Add(calls.TakeOldest());  // A later worker may manage to list.
    }
  }
}

void LoseState(StepContext& step, const std::string& how) {
  step.Log(Occurrence::kStateLost, Cat("session state was lost: ", how));
  step.engine.guard.OnStateLost(how);
}

void ReleaseState(StepContext& step, const Worker& worker, std::string_view exit_reason) {
  Engine& engine = step.engine;
  const std::optional<PinnedState::Pin> pin = engine.pinned.Release(worker.id);
  const bool is_uncovered = engine.checkpoints.Release(worker.id);
  if (is_uncovered) engine.restore_log.Erase(Kind::kCheckpoint, {});
  if (pin && (is_uncovered || !pin->until_checkpoint)) {
    LoseState(step, Cat(pin->cause, ", and its worker ", exit_reason));
  } else if (is_uncovered) {
    LoseState(step, Cat("its worker ", exit_reason, " before a checkpoint had its last change"));
  }
}

bool HasSubscriptions(const RestoreLog& restore_log) {
  return restore_log.usage(Kind::kSubscription).entries > 0 ||
         restore_log.usage(Kind::kListen).entries > 0;
}

bool HasResourceSubscriptions(const RestoreLog& restore_log) {
  const std::vector<Frame> listens = restore_log.Requests(Kind::kListen);
  return restore_log.usage(Kind::kSubscription).entries > 0 ||
         std::any_of(listens.begin(), listens.end(), [](const Frame& listen) {
           return !listen->body["notifications"]["resourceSubscriptions"].Elements().empty();
         });
}

namespace {

// `why` continues "the server", and quotes nothing of its answer.
void PinForWantOfCheckpoint(StepContext& step, const Worker& worker, std::string_view why) {
  const std::string cause = Cat("the server ", why);
  if (step.engine.pinned.PinTo({worker.id, cause, /*until_checkpoint=*/true}))
    step.Log(Occurrence::kPinned, worker, Cat("is pinned: ", cause));
}

}  // namespace

void AdvanceCheckpoints(StepContext& step) {
  Worker* const active = step.engine.workers.active();
  if (active == nullptr) return;
  if (active->cancelled.size() == 0) step.engine.checkpoints.OnNoneCancelled(active->id);
  if (step.engine.checkpoints.TakeTurnToAsk(active->id, active->input.sent(), step.now))
    step.Ask(*active, Purpose::kCheckpoint, Method::kCheckpoint,
             step.engine.session.dialect().Params());
}

void OnCheckpointAnswered(StepContext& step, const Worker& worker, const Frame& response) {
  Engine& engine = step.engine;
  if (!engine.checkpoints.Awaits(worker.id)) return;
  if (const std::optional<std::string> fault = FaultOfCheckpoint(response)) {
    engine.checkpoints.OnFailed(/*for_good=*/response->body["code"].Number() == kMethodNotFound);
    return PinForWantOfCheckpoint(step, worker, *fault);
  }
  const SharedText restore = ComposeRequest(
      "0", Method::kRestore, engine.session.dialect().ParamsWith(RestoreParams(response)));
  UNDERSTUDY_CHECK(engine.restore_log.Record(RestoreLog::Kind::kCheckpoint, {}, Reread(restore)));
  engine.checkpoints.OnTaken();
  engine.pinned.OnCheckpoint();
}

void ExpireCheckpoint(StepContext& step) {
  Engine& engine = step.engine;
  const Worker* const active = engine.workers.active();
  if (active == nullptr) return;
  const bool is_excused = engine.in_flight.CountIn(active->id) > 0 || engine.attended.paused();
  if (engine.checkpoints.Expire(step.now, is_excused))
    PinForWantOfCheckpoint(
        step, *active,
        Cat("did not answer understudy/checkpoint within ", Spell(Checkpoints::kPatience)));
}

Deadline CheckpointDeadline(const Engine& engine) {
  return engine.workers.active() != nullptr ? engine.checkpoints.deadline() : std::nullopt;
}

bool HasCheckpointedState(const Engine& engine) {
  return !engine.checkpoints.covers_every_call() ||
         engine.restore_log.Has(RestoreLog::Kind::kCheckpoint, {});
}

}  // namespace understudy
