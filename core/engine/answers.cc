#include "core/engine/answers.h"

#include "core/base/last_words.h"
#include "core/engine/stand_in.h"

namespace understudy {

void Respond(StepContext& step, std::optional<BatchId> batch, SharedText response) {
  if (batch)
    response = step.engine.batches.CompleteMember(*batch, response.view()).value_or(SharedText());
  if (response.size() > 0) step.SendToClient(std::move(response));
}

void Answer(StepContext& step, const Call& call, SharedText response, bool is_error) {
  if (call.request->method == Method::kToolsCall) {
    step.engine.counters.RecordToolCall(call.request->tool, step.now - call.arrived_at, is_error);
  }
  step.engine.session.OnClientAnswered();
  Respond(step, call.batch, std::move(response));
}

void Fail(StepContext& step, const Call& call, const Failure& failure) {
  if (!call.is_request()) {
    ++step.engine.counters.dropped_frames;
    return;
  }
  const bool blames_server = failure.reason != Failure::Reason::kOverloaded &&
                             failure.reason != Failure::Reason::kFrameTooLarge;
  if (blames_server && ListInPlace(step, call, {failure.what, {}})) return;
  const Failure truthful = call.may_have_run() ? failure.AfterEarlierRun() : failure;
  ++step.engine.counters.failures[truthful.reason];
  Answer(
      step, call,
      ComposeFailure(call.request, truthful, step.engine.session.dialect(), step.settings.failures),
      /*is_error=*/true);
}

void Forget(StepContext& step, const Call& call) { Respond(step, call.batch, {}); }

void FailQueue(StepContext& step, const Failure& failure) {
  // The end of the handshake waits for the next worker, however long that takes.
  const auto can_fail = [](const Call& call, Instant) {
    return call.is_request() || call.request->method != Method::kInitialized;
  };
  for (const Call& call : step.engine.queue.TakeIf(can_fail)) Fail(step, call, failure);
}

Failure Unavailable(const StepContext& step, std::string_view what) {
  Failure failure = Failure::NotStarted(Failure::Reason::kUnavailable, std::string(what));
  if (const std::optional<FailureReport>& outage = step.engine.failures.outage()) {
    failure.what += Cat(" (last, ", outage->what, ")");
    if (LastWords(outage->output).cause() == Complaint::kConflict && !step.settings.share &&
        !step.settings.remote)
      failure.what += ". Its port or lock is taken; if another session has it, add --share to both";
    failure.output = QuoteOutput(step.settings, outage->output);
  }
  return failure;
}

std::string QuoteOutput(const Settings& settings, const std::string& output) {
  if (!settings.notices || output.empty()) return {};
  if (settings.remote) return Cat("It said: ", output);
  // Whoever only runs a server has not asked for its output to go to a model.
  return settings.develops() && !settings.private_output
             ? Cat("Last output:\n", output)
             : "The command `understudy logs` shows what the server printed.";
}

FailureReport ReportOn(const Engine& engine, const Worker& worker, std::string what) {
  if (!worker.loaded() && engine.failures.failed_build() && !worker.generation.release)
    return *engine.failures.failed_build();
  return {std::move(what), worker.output.Text()};
}

void Enqueue(StepContext& step, Call call) {
  if (call.is_request() && call.request->progress_token) step.engine.heartbeat.Start(step.now);
  step.engine.queue.Add(std::move(call), step.now);
}

std::string OverTheLimits(const Settings& settings) {
  return Cat("larger than ", Spell(settings.max_frame), " (--max-frame), or nested over ",
             kMaxDepth, " deep");
}

RunningCall TakeInFlight(StepContext& step, const RequestId& id) {
  RunningCall running = step.engine.in_flight.Take(id);
  step.engine.workers.at(running.worker).nameless.Clear(running.call.request->id);
  if (!IsChatter(running.call.request)) step.engine.workers.OnActivity(step.now);
  return running;
}

bool Announce(StepContext& step, const ListKind& list) {
  const Engine& engine = step.engine;
  if (!engine.session.live()) return false;
  const std::vector<SharedText> announcements = engine.session.dialect().Announce(
      list, engine.restore_log.Requests(RestoreLog::Kind::kListen));
  for (const SharedText& announcement : announcements) step.SendToClient(announcement);
  return !announcements.empty();
}

}  // namespace understudy
