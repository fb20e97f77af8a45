#include "core/engine/recovery/checkpoints.h"

#include "core/base/text.h"
#include "core/mcp/checkpoint.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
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
