#include "core/engine/answers.h"

#include <set>
#include <string>

#include "core/base/last_words.h"
#include "core/engine/stand_in.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/mcp/agent_tools.h"
#include "core/mcp/notice_member.h"
#include "core/mcp/snapshot.h"
#include "core/wire/decoder.h"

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
  const Failure truthful = call.life.may_have_run() ? failure.AfterEarlierRun() : failure;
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

namespace {

void EditTools(const Engine& engine, const Frame& page, Splice& splice) {
  const JsonView tools = page->body["tools"];
  for (const JsonView tool : tools.Elements()) {
    HideEffect(tool, splice);
    if (engine.settings.notices) DeclareNotice(tool, splice);
  }
  if (!engine.has_agent_tools() || !tools.is_array() || page->body["nextCursor"].is_string())
    return;
  for (const std::string& tool : AgentToolDefinitions(engine.stand_in.news()))
    splice.Append(tools, tool);
}

// A client's cache would outlive the generation that filled it.
bool MustNotBeCached(const Settings& settings, Method method) {
  const bool expects_new_code =
      settings.watches || settings.agent_tools || settings.follows_channel;
  return IsListing(method) || (method == Method::kResourcesRead && expects_new_code);
}

SharedText WithFinishedTasks(const Engine& engine, const Frame& page) {
  const JsonView tasks = page->body["tasks"];
  if (!tasks.is_array() || page->body["nextCursor"].is_string()) return page.text();
  std::set<std::string> listed;
  for (const JsonView task : tasks.Elements()) listed.insert(task["taskId"].String());
  Splice splice(page.text());
  for (const std::string& task : engine.finished_tasks.Statuses()) {
    if (listed.insert(JsonView(task)["taskId"].String()).second) splice.Append(tasks, task);
  }
  return splice.Apply();
}

}  // namespace

SharedText AsClientSees(const Engine& engine, Method method, const Frame& response) {
  if (response->kind != FrameKind::kResult) return response.text();
  if (method == Method::kInitialize || method == Method::kDiscover)
    return PromiseAnnouncements(response).Apply();
  if (method == Method::kTasksList) return WithFinishedTasks(engine, response);
  if (!MustNotBeCached(engine.settings, method)) return response.text();
  Splice splice(response.text());
  if (const JsonView ttl = response->body["ttlMs"]) splice.Replace(ttl, "0");
  if (method == Method::kToolsList) EditTools(engine, response, splice);
  return splice.Apply();
}

SharedText ComposeList(const Engine& engine, const Frame& request, std::string_view entries) {
  const SharedText list = engine.session.dialect().Result(
      request, JsonObject().Json(EntriesMember(request->method), entries));
  return AsClientSees(engine, request->method, Reread(list));
}

}  // namespace understudy
