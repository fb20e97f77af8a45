#include "core/engine/routing/progress.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

// A replay is never cut short, so one that hangs must be left for the client to give up on.
constexpr int kHangTimeoutsToKeepAlive = 5;

// Too small to overtake the server's next value, and large enough for a double to show it.
double JustAbove(std::optional<double> progress) {
  const double from = progress.value_or(0);
  return from + std::max(1e-9, std::abs(from) * 1e-15);
}

void Beat(StepContext& step, Call& call) {
  const Duration longest = kHangTimeoutsToKeepAlive *
                           std::max(kDefaultHangTimeout, step.settings.hang_timeout.value_or(0s));
  if (!call.is_request() || !call.request->progress_token || step.now - call.arrived_at > longest)
    return;
  step.engine.heartbeat.Start(step.now);
  const double progress = JustAbove(call.progress.highest);
  if (step.engine.attended.paused() || !std::isfinite(progress)) return;
  call.progress = {progress, /*was_ours=*/true};
  std::array<char, 32> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), progress).ptr;
  step.SendToClient(ComposeNotification(
      Method::kProgress, JsonObject()
                             .Json("progressToken", call.request->progress_token.text())
                             .Json("progress", {digits.data(), end})
                             .Build()));
}

}  // namespace

bool OnProgress(StepContext& step, const Worker& worker, const Frame& progress) {
  InFlight& in_flight = step.engine.in_flight;
  const RequestId token(progress->body["progressToken"]);
  RunningCall* running = in_flight.FindByToken(token);
  if (running == nullptr) return !worker.IsVoid(token);  // A task's progress outlives its call.
  if (running->worker != worker.id) return false;
  in_flight.SetTimeout(*running, After(step.attended_now(), running->patience));
  const std::optional<double> value = progress->body["progress"].Number();
  Call& call = running->call;
  if (value > call.progress.highest) {
    call.progress.highest = value;
    return true;
  }
  // A replay counts from the start again, and progress must rise.
  return call.life.replays() == 0 && !call.progress.was_ours;
}

void KeepCallsAlive(StepContext& step) {
  Engine& engine = step.engine;
  if (!engine.heartbeat.TakeBeat(step.now)) return;
  for (const RunningCall* running : engine.in_flight.List()) {
    if (running->call.life.replays() > 0)
      Beat(step, engine.in_flight.Find(running->call.request->id)->call);
  }
  engine.queue.ForEach([&](Call& call) { Beat(step, call); });
  engine.agent_calls.ForEach([&](Call& call) { Beat(step, call); });
}

}  // namespace understudy
