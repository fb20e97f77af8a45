#include "core/flow/agent_tools.h"

#include <algorithm>

#include "core/flow/answers.h"
#include "core/flow/triggers.h"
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

void Reply(Turn& turn, const Call& call, const std::string& text, bool is_error) {
  JsonObject result;
  result.Json("content", JsonArray({TextBlock(text)})).Json("isError", is_error ? "true" : "");
  Answer(turn, call, turn.books.session.dialect().Result(call.request, result));
}

std::string Names(const std::vector<std::string>& names) {
  std::vector<std::string> quoted(names.size());
  std::transform(names.begin(), names.end(), quoted.begin(), Quote);
  return JsonArray(quoted);
}

// Output that has been discarded is not here either, since it is never kept.
std::string LastFailure(const Books& books) {
  if (!books.last_failure) return "null";
  return JsonObject()
      .Text("what", books.last_failure->what)
      .Text("output", books.last_failure->output)
      .Build();
}

std::string StatusText(const Books& books) {
  return JsonObject()
      .Text("generation", books.offer.generation.name())
      .Json("running", books.active() != nullptr ? "true" : "false")
      .Json("olderThanSaved", books.generations.IsStale(books.offer.generation) ? "true" : "false")
      .Json("reloadWaitsFor", books.rollover && !books.rollover->blocker.empty()
                                  ? Quote(books.rollover->blocker)
                                  : "")
      .Json("lastFailure", LastFailure(books))
      .Json("tools", JsonArray(books.offer.tools ? books.offer.tools->Definitions()
                                                 : std::vector<std::string>()))
      .Build();
}

std::string ReloadText(const Books& books, const AgentCall::Reload& reload) {
  const action::RolloverOutcome& outcome = *reload.outcome;
  JsonObject text;
  if (outcome.verdict == Verdict::kDeferred)
    return text.Text("outcome", "deferred").Text("blocker", outcome.detail).Build();
  if (outcome.verdict == Verdict::kRejected) {
    const bool has_output = books.last_failure && books.last_failure->what == outcome.detail;
    return text.Text("outcome", "rejected")
        .Text("reason", outcome.detail)
        .Text("output", has_output ? books.last_failure->output : "")
        .Build();
  }
  const Catalog::Difference tools = Compare(reload.tools_before, books.offer.tools);
  return text.Text("outcome", "activated")
      .Text("generation", outcome.generation)
      .Json("added", Names(tools.added))
      .Json("changed", Names(tools.changed))
      .Json("removed", Names(tools.removed))
      .Build();
}

// The call becomes a call of the tool that it names, so that tool's contract governs it.
std::optional<Call> Unwrap(Turn& turn, Call call) {
  const JsonView params = call.request->body;
  const JsonView name = params["arguments"]["name"];
  const JsonView arguments = params["arguments"]["arguments"];
  if (!name.is_string() || (arguments && !arguments.is_object() && !arguments.is_null())) {
    Reply(turn, call,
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

bool IsDue(const Books& books, const AgentCall& waiting) {
  if (waiting.reload) return waiting.reload->outcome.has_value();
  // After a save, a status is worth more once the saved code is in or out; and once it is listed.
  const Worker* active = books.active();
  const bool listing = active != nullptr && books.session.live() && !active->tools.settled() &&
                       books.now < waiting.call.arrived_at + kLongestWaitForListing;
  return books.closing || !((books.rollover && books.rollover->save_hold) || listing);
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

std::optional<Call> InterceptAgentTool(Turn& turn, Call call) {
  Books& books = turn.books;
  const std::string& tool = call.request->tool;
  if (tool != kCallTool && tool != kStatusTool && tool != kReloadTool) return call;
  if (tool == kCallTool) return Unwrap(turn, std::move(call));
  if (books.agent_calls.size() == kMaxAgentCalls) {
    Fail(turn, call,
         Failure::NotStarted(Failure::Reason::kOverloaded,
                             "Too many calls are waiting for a reload"));
  } else if (tool == kStatusTool) {
    books.agent_calls.push_back({std::move(call), std::nullopt});
  } else {
    const Ticket ticket{kFirstAgentTicket + NumberOf(call.arrival)};
    books.agent_calls.push_back(
        {std::move(call), AgentCall::Reload{ticket, books.offer.tools, std::nullopt}});
    OnRolloverRequested(turn, {ticket});
  }
  return std::nullopt;
}

void AnswerAgentCalls(Turn& turn) {
  std::erase_if(turn.books.agent_calls, [&](const AgentCall& waiting) {
    if (!IsDue(turn.books, waiting)) return false;
    const std::optional<AgentCall::Reload>& reload = waiting.reload;
    Reply(turn, waiting.call, reload ? ReloadText(turn.books, *reload) : StatusText(turn.books),
          reload && reload->outcome->verdict != Verdict::kActivated);
    return true;
  });
}

bool CancelAgentCall(Turn& turn, const RequestId& id) {
  return std::erase_if(turn.books.agent_calls, [&](const AgentCall& waiting) {
           if (waiting.call.request->id == id) Forget(turn, waiting.call);
           return waiting.call.request->id == id;
         }) > 0;
}

Deadline AgentCallDeadline(const Books& books) {
  for (const AgentCall& waiting : books.agent_calls) {
    const Instant patience_ends = waiting.call.arrived_at + kLongestWaitForListing;
    if (!waiting.reload && patience_ends > books.now) return patience_ends;
  }
  return std::nullopt;
}

}  // namespace understudy
