// One step under way: the engine that it changes, and the actions that it has asked for so far.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/action.h"
#include "core/engine/engine.h"

namespace understudy {

struct StepContext {
  explicit StepContext(Engine& engine)
      : engine(engine), settings(engine.settings), now(engine.now()) {}

  AttendedTime attended_now() const { return engine.attended.At(now); }

  // Rises whenever anything moves, or an action is asked for.
  uint64_t moves() const { return engine.moves() + actions.size(); }

  void SendToClient(SharedText line);

  // Every line for a worker goes through here, so that its count of bytes sent stays true.
  void SendToWorker(Worker& worker, SharedText line);

  void NotifyWorker(Worker& worker, SharedText notification);

  // The same for a notification that nobody waits on, which is dropped if the worker is too far
  // behind.
  void OfferToWorker(Worker& worker, SharedText line);

  // Returns the id, as JSON, for a private request to `worker`.
  std::string OpenPrivateRequest(Worker& worker, Purpose purpose);
  void Ask(Worker& worker, Purpose purpose, Method method, std::string_view params);

  // To whoever holds its ticket: a shell, or a call of understudy_reload.
  void Report(action::RolloverOutcome outcome);

  void Log(Occurrence occurrence, std::string message);
  void Log(Occurrence occurrence, const Worker& worker, std::string_view what);

  Engine& engine;
  const Settings& settings;
  const Instant now;
  std::vector<Action> actions;
};

}  // namespace understudy
