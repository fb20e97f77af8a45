#include "core/engine/routing/agent_tools.h"

#include <algorithm>

#include "core/engine/answers.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/routing/notices.h"
#include "core/engine/stand_in.h"
#include "core/mcp/agent_tools.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

using Verdict = action::RolloverOutcome::Verdict;

constexpr Duration kLongestWaitForListing = 1s;

void Reply(StepContext& step, const Call& call, const std::string& text, bool is_error) {
  JsonObject result;
  result.Json("content", JsonArray({TextBlock(text)})).Json("isError", is_error ? "true" : "");
  Answer(step, call, step.engine.session.dialect().Result(call.request, result), is_error);
}

std::string Names(const std::vector<std::string>& names) {
  std::vector<std::string> quoted(names.size());
  std::transform(names.begin(), names.end(), quoted.begin(), Quote);
  return JsonArray(quoted);
}

// Output that has been discarded is not here either, since it is never kept.
std::string LastFailure(const Engine& engine) {
  const auto& failures = engine.failures;
  const std::optional<FailureReport>& last = failures.last_failure();
  if (!last) return "null";
  return JsonObject()
      .Text("what", last->what)
      .Text("output", engine.settings.private_output ? "" : last->output)
      .Build();
}

std::string StatusText(const Engine& engine) {
  const Worker* active = engine.workers.active();
  const Staleness staleness =
      active != nullptr ? StalenessOf(engine, *active) : Staleness::kCurrent;
  const SharedCatalog tools = OfferedTools(engine);
  return JsonObject()
      .Text("generation", engine.generations.serving().name())
      .Json("running", active != nullptr ? "true" : "false")
      .Json("olderThanSaved", staleness == Staleness::kStale ? "true" : "false")
      .Json("mayBeOlderThanSaved", staleness == Staleness::kDoubtful ? "true" : "")
      .Json("reloadWaitsFor",
            !engine.rollover.blocker().empty() ? Quote(engine.rollover.blocker()) : "")
      .Json("lastFailure", LastFailure(engine))
      .Json("lastOutput", active != nullptr && !engine.settings.private_output
                              ? Quote(active->output.Text())
                              : "")
      .Json("tools", JsonArray(tools ? tools->Definitions() : std::vector<std::string>()))
      .Build();
}

std::string ReloadText(Engine& engine, const AgentCall::Reload& reload) {
  const action::RolloverOutcome& outcome = *reload.outcome;
  JsonObject text;
  if (outcome.verdict == Verdict::kDeferred)
    return text.Text("outcome", "deferred").Text("blocker", outcome.detail).Build();
  if (outcome.verdict == Verdict::kRejected) {
    const bool has_output =
        engine.failures.last_failure() && engine.failures.last_failure()->what == outcome.detail;
    return text.Text("outcome", "rejected")
        .Text("reason", outcome.detail)
        .Text("output", has_output ? engine.failures.last_failure()->output : "")
        .Build();
  }
  engine.notices.TakeToolsBefore();  // They are named here.
  const Catalog::Difference tools = Compare(reload.tools_before, engine.published.tools());
  return text.Text("outcome", "activated")
      .Text("generation", outcome.generation)
      .Json("added", Names(tools.added))
      .Json("changed", Names(tools.changed))
      .Json("removed", Names(tools.removed))
      .Build();
}

// The call becomes a call of the tool that it names, so that tool's contract governs it.
std::optional<Call> Unwrap(StepContext& step, Call call) {
  const JsonView params = call.request->body;
  const JsonView name = params["arguments"]["name"];
  const JsonView arguments = params["arguments"]["arguments"];
  if (!name.is_string() || (arguments && !arguments.is_object() && !arguments.is_null())) {
    Reply(step, call,
          Cat(kCallTool, " needs name, a string; and arguments, if given, must be an object"),
          /*is_error=*/true);
    return std::nullopt;
  }
  Splice splice(call.request.text());
  splice.Replace(params["name"], name.text())
      .Replace(params["arguments"], arguments.is_object() ? arguments.text() : "{}");
  call.request = Reread(splice.Apply());
  return call;
}

bool IsDue(const Engine& engine, const AgentCall& waiting) {
  if (waiting.reload) return waiting.reload->outcome.has_value();
  // After a save, a status is worth more once the saved code is in or out; and once it is listed.
  const Worker* active = engine.workers.active();
  const bool listing = active != nullptr && engine.session.live() && !active->tools.settled() &&
                       engine.now() < waiting.call.arrived_at + kLongestWaitForListing;
  return engine.closing.begun() || !(engine.rollover.holds_for_save() || listing);
}

}  // namespace

std::optional<Call> InterceptAgentTool(StepContext& step, Call call) {
  Engine& engine = step.engine;
  const std::string& tool = call.request->tool;
  if (tool != kCallTool && tool != kStatusTool && tool != kReloadTool) return call;
  if (tool == kCallTool) return Unwrap(step, std::move(call));
  if (call.request->progress_token) engine.heartbeat.Start(step.now);
  if (engine.agent_calls.full()) {
    Fail(step, call,
         Failure::NotStarted(Failure::Reason::kOverloaded,
                             "Too many calls are waiting for a rollover"));
  } else if (tool == kStatusTool) {
    engine.agent_calls.Add({std::move(call), std::nullopt});
  } else {
    const Ticket ticket{kFirstAgentTicket + NumberOf(call.arrival)};
    engine.agent_calls.Add(
        {std::move(call), AgentCall::Reload{ticket, OfferedTools(engine), std::nullopt}});
    OnRolloverRequested(step, {ticket});
  }
  return std::nullopt;
}

void AnswerAgentCalls(StepContext& step) {
  const auto is_due = [&](const AgentCall& waiting) { return IsDue(step.engine, waiting); };
  for (const auto& [call, reload] : step.engine.agent_calls.TakeIf(is_due)) {
    Reply(step, call, reload ? ReloadText(step.engine, *reload) : StatusText(step.engine),
          reload && reload->outcome->verdict != Verdict::kActivated);
  }
}

bool CancelAgentCall(StepContext& step, const RequestId& id) {
  const std::vector<AgentCall> cancelled = step.engine.agent_calls.TakeIf(
      [&](const AgentCall& waiting) { return waiting.call.request->id == id; });
  for (const AgentCall& waiting : cancelled) Forget(step, waiting.call);
  return !cancelled.empty();
}

Deadline AgentCallDeadline(const Engine& engine) {
  for (const AgentCall& waiting : engine.agent_calls.waiting()) {
    const Instant patience_ends = waiting.call.arrived_at + kLongestWaitForListing;
    if (!waiting.reload && patience_ends > engine.now()) return patience_ends;
  }
  return std::nullopt;
}

}  // namespace understudy
