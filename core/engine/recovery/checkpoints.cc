#include "core/engine/recovery/checkpoints.h"

#include "core/base/text.h"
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

// Returns what is wrong with it, if it cannot be kept.
std::optional<std::string> KeepCheckpoint(Engine& engine, const Frame& response) {
  const JsonView version = response->body["version"];
  const JsonView state = response->body["state"];
  if (response->kind == FrameKind::kError)
    return Cat("answered understudy/checkpoint with error ",
               Abridge(response->body["code"].text(), 20));
  if (!version.is_number() || !state) return "gave a checkpoint without a version or a state";
  const Frame restore = Reread(ComposeRequest(
      "0", Method::kRestore,
      engine.session.dialect().ParamsWith(
          JsonObject().Json("version", version.text()).Json("state", state.text()))));
  if (restore.size() > RestoreLog::kMaxBytes)
    return Cat("gave a checkpoint of over ", Spell(RestoreLog::kMaxBytes));
  UNDERSTUDY_CHECK(engine.restore_log.Record(RestoreLog::Kind::kCheckpoint, {}, restore));
  return std::nullopt;
}

}  // namespace

void AdvanceCheckpoints(StepContext& step) {
  Worker* const active = step.engine.workers.active();
  if (active != nullptr && step.engine.checkpoints.TakeTurnToAsk(active->id, step.now))
    step.Ask(*active, Purpose::kCheckpoint, Method::kCheckpoint,
             step.engine.session.dialect().Params());
}

void OnCheckpointAnswered(StepContext& step, const Worker& worker, const Frame& response) {
  Engine& engine = step.engine;
  if (!engine.checkpoints.Awaits(worker.id)) return;
  if (const std::optional<std::string> fault = KeepCheckpoint(engine, response)) {
    engine.checkpoints.OnFailed(/*for_good=*/response->body["code"].Number() == kMethodNotFound);
    return PinForWantOfCheckpoint(step, worker, *fault);
  }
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
