#include "core/engine/memory.h"

#include <algorithm>
#include <utility>

#include "core/engine/answers.h"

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

void RememberSetup(StepContext& step, const Worker& worker, const Setup& setup) {
  if (step.settings.stateless) return;
  Context& context = step.engine.context;
  Is<Worker::Retiring>(worker.role()) ? context.OnSetInVain(setup) : context.OnSet(setup);
}

// The client counts as told from here on.
Failure TakeLoss(Engine& engine) {
  std::string what = engine.pinned.TakeLoss().value_or("The server was restarted");
  if (engine.context.lost()) {
    what += Cat(", and what these tools had set up is gone, so call them again: ",
                engine.context.DescribeLoss());
    engine.context.ForgetLoss();
  }
  return Failure::NotStarted(Failure::Reason::kStateLost, std::move(what));
}

std::vector<Call> TakeWaitingToolCalls(CallQueue& queue) {
  return queue.TakeIf([](const Call& call, Instant) {
    return call.is_request() && call.request->method == Method::kToolsCall && !call.doubt;
  });
}

void RememberToolCall(StepContext& step, const Worker& worker, const Frame& request,
                      const Safety& safety, const Frame& result) {
  UnjudgedCalls& unjudged = step.engine.unjudged;
  if (!result->is_error.is_true()) RememberSetup(step, worker, safety.setup());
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
    RememberToolCall(step, worker, request, step.engine.SafetyOf(request, worker), response);
  } else if (request->method == Method::kSetLevel) {
    record(Kind::kLogLevel, {});
  } else if (request->method == Method::kSubscribe) {
    record(Kind::kSubscription, request->body["uri"].String());
  } else if (request->method == Method::kUnsubscribe) {
    restore_log.Erase(Kind::kSubscription, request->body["uri"].String());
  }
}

void RememberPossibleSetup(StepContext& step, const Worker& worker, const Frame& request) {
  Setup setup = step.engine.SafetyOf(request, worker).setup();
  setup.ends_transaction = false;
  RememberSetup(step, worker, setup);
}

void RememberCancelled(StepContext& step, const Worker& worker, const Frame& request) {
  RememberPossibleSetup(step, worker, request);
  if (ChangesCheckpoint(step, worker, request)) step.engine.checkpoints.OnCancelled(worker.id);
}

void LoseContext(StepContext& step, const Worker& successor) {
  // A call that returned before its tool was listed had only its name to go by.
  const auto is_declared = [&](const std::string& tool) {
    const SharedCatalog& tools =
        step.engine.published.tools() ? step.engine.published.tools() : successor.tools.catalog();
    const Catalog::Entry* entry = tools ? tools->Find(tool) : nullptr;
    return entry != nullptr && !entry->contract.state_is_unknown();
  };
  Context& context = step.engine.context;
  if (!context.OnWorkerReplaced(is_declared)) return;
  step.Log(Occurrence::kContextLost, successor,
           Cat("lacks what these tools had set up: ", context.DescribeLoss()));
}

bool IsContextBeingSet(const Engine& engine) {
  const std::optional<Context::Remedy>& remedy = engine.context.remedy();
  const RunningCall* running = remedy ? engine.in_flight.Find(remedy->id) : nullptr;
  return running != nullptr && running->call.arrival == remedy->arrival;
}

bool MayRunInContext(StepContext& step, const Call& call, const Safety& safety) {
  Context& context = step.engine.context;
  if (!context.lost() || call.request->method != Method::kToolsCall) return true;
  if (!context.TrySetAgain(safety.setup(), {call.arrival, call.request->id})) return false;
  step.engine.queue.RestartWaits(step.now);  // From here on they wait for this call.
  return true;
}

void FailForLostState(StepContext& step, const Call& call) {
  const Failure failure = TakeLoss(step.engine);
  Fail(step, call, failure);
  for (const Call& waiting : TakeWaitingToolCalls(step.engine.queue)) Fail(step, waiting, failure);
}

void Requeue(StepContext& step, Call call) {
  PinnedState& pinned = step.engine.pinned;
  if (call.request->method != Method::kToolsCall ||
      (call.losses_before == pinned.losses() && !pinned.has_untold_loss()))
    return Enqueue(step, std::move(call));
  if (pinned.has_untold_loss()) return FailForLostState(step, call);
  Fail(step, call,
       Failure::NotStarted(Failure::Reason::kStateLost,
                           "The server lost the state in which this call was made"));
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
  step.engine.pinned.OnLoss(Cat("The server lost this session's state: ", how));
  TellOfLoss(step);
}

void TellOfLoss(StepContext& step) {
  if (!step.engine.pinned.has_untold_loss()) return;
  const std::vector<Call> waiting = TakeWaitingToolCalls(step.engine.queue);
  if (waiting.empty()) return;
  const Failure failure = TakeLoss(step.engine);
  for (const Call& call : waiting) Fail(step, call, failure);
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

}  // namespace understudy
