#include "core/engine/routing/agent_tools.h"

#include <algorithm>

#include "core/engine/answers.h"
#include "core/engine/rollover/triggers.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

using Verdict = action::RolloverOutcome::Verdict;

constexpr std::string_view kStatusTool = "understudy_status";
constexpr std::string_view kReloadTool = "understudy_reload";
constexpr std::string_view kCallTool = "understudy_call";
constexpr size_t kMaxAgentCalls = 32;
constexpr Duration kLongestWaitForListing = 1s;

std::string Definition(std::string_view name, std::string_view description, std::string_view schema,
                       std::string_view annotations) {
  return JsonObject()
      .Text("name", name)
      .Text("description", description)
      .Json("inputSchema", schema)
      .Json("annotations", annotations)
      .Build();
}

void Reply(StepContext& step, const Call& call, const std::string& text, bool is_error) {
  JsonObject result;
  result.Json("content", JsonArray({TextBlock(text)})).Json("isError", is_error ? "true" : "");
  Answer(step, call, step.engine.session.dialect().Result(call.request, result));
}

std::string Names(const std::vector<std::string>& names) {
  std::vector<std::string> quoted(names.size());
  std::transform(names.begin(), names.end(), quoted.begin(), Quote);
  return JsonArray(quoted);
}

// Output that has been discarded is not here either, since it is never kept.
std::string LastFailure(const Engine& engine) {
  if (!engine.last_failure) return "null";
  return JsonObject()
      .Text("what", engine.last_failure->what)
      .Text("output", engine.last_failure->output)
      .Build();
}

std::string StatusText(const Engine& engine) {
  return JsonObject()
      .Text("generation", engine.published.generation.name())
      .Json("running", engine.active() != nullptr ? "true" : "false")
      .Json("olderThanSaved",
            engine.generations.IsStale(engine.published.generation) ? "true" : "false")
      .Json("reloadWaitsFor", engine.rollover && !engine.rollover->blocker.empty()
                                  ? Quote(engine.rollover->blocker)
                                  : "")
      .Json("lastFailure", LastFailure(engine))
      .Json("tools", JsonArray(engine.published.tools ? engine.published.tools->Definitions()
                                                      : std::vector<std::string>()))
      .Build();
}

std::string ReloadText(const Engine& engine, const AgentCall::Reload& reload) {
  const action::RolloverOutcome& outcome = *reload.outcome;
  JsonObject text;
  if (outcome.verdict == Verdict::kDeferred)
    return text.Text("outcome", "deferred").Text("blocker", outcome.detail).Build();
  if (outcome.verdict == Verdict::kRejected) {
    const bool has_output = engine.last_failure && engine.last_failure->what == outcome.detail;
    return text.Text("outcome", "rejected")
        .Text("reason", outcome.detail)
        .Text("output", has_output ? engine.last_failure->output : "")
        .Build();
  }
  const Catalog::Difference tools = Compare(reload.tools_before, engine.published.tools);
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
  call.request =
      std::get<Frame>(Decoder(Decoder::Source::kClient).Decode(splice.Apply().view()).content);
  return call;
}

bool IsDue(const Engine& engine, const AgentCall& waiting) {
  if (waiting.reload) return waiting.reload->outcome.has_value();
  // After a save, a status is worth more once the saved code is in or out; and once it is listed.
  const Worker* active = engine.active();
  const bool listing = active != nullptr && engine.session.live() && !active->tools.settled() &&
                       engine.now < waiting.call.arrived_at + kLongestWaitForListing;
  return engine.closing || !((engine.rollover && engine.rollover->save_hold) || listing);
}

}  // namespace

std::vector<std::string> AgentToolDefinitions(const Settings& settings) {
  if (!settings.agent_tools) return {};
  constexpr std::string_view kNoArguments = R"({"type":"object","properties":{}})";
  return {
      Definition(kStatusTool,
                 "Shows which generation of this server's code is running, its last failure with "
                 "the end of the build's or "
                 "server's output, and its current tools with their schemas.",
                 kNoArguments, R"({"readOnlyHint":true})"),
      Definition(
          kReloadTool,
          "Rebuilds and restarts this server from its code on disk, keeping the session. Returns "
          "the outcome, and the "
          "tools that were added, changed and removed. If the new code fails, the old goes on.",
          kNoArguments, R"({"destructiveHint":false})"),
      Definition(
          kCallTool,
          "Calls any current tool of this server by name, including one that was added or changed "
          "after your list of "
          "tools was made. understudy_status gives their schemas.",
          R"({"type":"object","properties":{"name":{"type":"string","description":"The tool to call"},)"
          R"("arguments":{"type":"object","description":"Its arguments","additionalProperties":true}},"required":["name"]})",
          {}),
  };
}

std::optional<Call> InterceptAgentTool(StepContext& step, Call call) {
  Engine& engine = step.engine;
  const std::string& tool = call.request->tool;
  if (tool != kCallTool && tool != kStatusTool && tool != kReloadTool) return call;
  if (tool == kCallTool) return Unwrap(step, std::move(call));
  if (engine.agent_calls.size() == kMaxAgentCalls) {
    Fail(step, call,
         Failure::NotStarted(Failure::Reason::kOverloaded,
                             "Too many calls are waiting for a reload"));
  } else if (tool == kStatusTool) {
    engine.agent_calls.push_back({std::move(call), std::nullopt});
  } else {
    const Ticket ticket{kFirstAgentTicket + NumberOf(call.arrival)};
    engine.agent_calls.push_back(
        {std::move(call), AgentCall::Reload{ticket, engine.published.tools, std::nullopt}});
    OnRolloverRequested(step, {ticket});
  }
  return std::nullopt;
}

void AnswerAgentCalls(StepContext& step) {
  std::erase_if(step.engine.agent_calls, [&](const AgentCall& waiting) {
    if (!IsDue(step.engine, waiting)) return false;
    const std::optional<AgentCall::Reload>& reload = waiting.reload;
    Reply(step, waiting.call, reload ? ReloadText(step.engine, *reload) : StatusText(step.engine),
          reload && reload->outcome->verdict != Verdict::kActivated);
    return true;
  });
}

bool CancelAgentCall(StepContext& step, const RequestId& id) {
  return std::erase_if(step.engine.agent_calls, [&](const AgentCall& waiting) {
           if (waiting.call.request->id == id) Forget(step, waiting.call);
           return waiting.call.request->id == id;
         }) > 0;
}

Deadline AgentCallDeadline(const Engine& engine) {
  for (const AgentCall& waiting : engine.agent_calls) {
    const Instant patience_ends = waiting.call.arrived_at + kLongestWaitForListing;
    if (!waiting.reload && patience_ends > engine.now) return patience_ends;
  }
  return std::nullopt;
}

}  // namespace understudy
