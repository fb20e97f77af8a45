#include "shells/testing/fuzz/messages.h"

#include "core/base/text.h"
#include "core/json/text.h"

namespace understudy::fuzz {
namespace {

using Text = std::string_view;

constexpr Text kTools =
    R"({"name":"read","annotations":{"readOnlyHint":true}},{"name":"write"},)"
    R"({"name":"put","annotations":{"idempotentHint":true}},)"
    R"({"name":"open","_meta":{"io.libmcp/effect":{"recovery":{"kind":"replay_safe"},)"
    R"("state":{"kind":"journaled","key":"/params/arguments/key"}}}},)"
    R"({"name":"pin","_meta":{"io.libmcp/effect":{"recovery":{"kind":"at_most_once"},)"
    R"("state":{"kind":"generation_pinned"}}}})";
constexpr Text kCapabilities = R"("capabilities":{"tools":{},"prompts":{},"resources":{}})";

Text AnyId(Choices& choices) {
  return choices.Among<Text>({"1", "2", "3", "4", "5", "6", "7", R"("1")", "2147483646"});
}

std::string Message(Text id, Text method, Text members) {
  return JsonObject()
      .Text("jsonrpc", "2.0")
      .Json("id", id)
      .Text("method", method)
      .Json("params", Cat("{", members, "}"))
      .Build();
}

std::string Noise(Choices& choices) {
  if (choices.OneIn(2)) return std::string(choices.Bytes(choices.Below(40)));
  return std::string(
      choices.Among<Text>({"", "42", "[]", R"({"id":1})",
                           R"({"jsonrpc":"2.0","id":null,"error":{}})", R"({"result")"}));
}

std::string ToolCallMembers(Choices& choices) {
  const Text tool = choices.Among<Text>(
      {"read", "write", "put", "open", "pin", "added", "understudy_status", "understudy_reload"});
  std::string members = Cat(R"("name":")", tool, R"(","arguments":{"key":)", choices.Below(2), "}");
  if (choices.OneIn(8)) members = Cat(R"("name":"understudy_call","arguments":{)", members, "}");
  return Cat(members, choices.Among<Text>({"", "", "", "", R"(,"task":{})",
                                           R"(,"requestState":"s","inputResponses":{})"}));
}

std::string RequestMembers(Text method, Choices& choices) {
  if (method == "tools/call") return ToolCallMembers(choices);
  if (method == "initialize") return R"("protocolVersion":"2025-11-25")";
  if (method == "subscriptions/listen") return R"("notifications":{"toolsListChanged":true})";
  if (method.starts_with("tasks/")) return R"("taskId":"t")";
  if (method.ends_with("/list") && choices.OneIn(4)) return R"("cursor":"c")";
  return Cat(R"("uri":"file:///)", choices.Below(2), R"(")");
}

std::string ClientRequest(Choices& choices, bool modern) {
  const Text id = AnyId(choices);
  const Text method =
      choices.OneIn(2)
          ? "tools/call"
          : choices.Among<Text>({modern ? "server/discover" : "initialize", "tools/list", "ping",
                                 "server/discover", "prompts/list", "resources/read", "custom/act",
                                 "logging/setLevel", "resources/subscribe", "resources/unsubscribe",
                                 modern ? "subscriptions/listen" : "tasks/list", "tasks/get",
                                 "tasks/result", "tasks/cancel"});
  const std::string version = modern ? Cat(",", Quote(kVersionKey), R"(:"2026-07-28")") : "";
  const std::string members =
      Cat(RequestMembers(method, choices), R"(,"_meta":{"progressToken":)", id, version, "}");
  return Message(id, method, members);
}

std::string ResultMembers(Method method, Choices& choices) {
  switch (method) {
    case Method::kInitialize:
      return Cat(R"("protocolVersion":")", choices.OneIn(16) ? "2024-11-05" : "2025-11-25", R"(",)",
                 kCapabilities);
    case Method::kDiscover:
      return Cat(R"("supportedVersions":["2026-07-28"],)", kCapabilities);
    case Method::kToolsList:
      return Cat(R"("tools":[)", kTools,
                 choices.Among<Text>({"]", "]", R"(],"ttlMs":9)", R"(,{"name":"added"}])", ",7]",
                                      R"(],"nextCursor":"c")"}));
    case Method::kPromptsList:
      return choices.OneIn(4) ? R"("prompts":[{"name":"p"}])" : R"("prompts":[])";
    case Method::kToolsCall:
      return std::string(choices.Among<Text>(
          {R"("content":[])", R"("content":[])", R"("content":[],"isError":true)", "",
           R"("task":{"taskId":"t","status":"working"})",
           R"("resultType":"input_required","requestState":"s")"}));
    case Method::kTasksGet:
    case Method::kTasksCancel:
      return Cat(R"("taskId":"t","status":")", choices.OneIn(2) ? "working" : "completed", R"(")");
    default:
      return "";
  }
}

}  // namespace

std::string ClientMessage(Choices& choices, bool modern) {
  switch (choices.Below(16)) {
    case 1:
      return Message({}, "notifications/initialized", {});
    case 2:
    case 3:
      return Message({}, "notifications/cancelled", Cat(R"("requestId":)", AnyId(choices)));
    case 4:
      return Message({}, choices.OneIn(2) ? "notifications/roots/list_changed" : "custom/note", {});
    case 5:
      return JsonArray({ClientRequest(choices, modern), ClientMessage(choices, modern)});
    case 6:
      return Noise(choices);
    default:
      return ClientRequest(choices, modern);
  }
}

std::string WorkerMessage(Choices& choices, bool modern) {
  const Text id = AnyId(choices);
  switch (choices.Below(8)) {
    case 0:
    case 1:
      if (modern) return Message({}, "notifications/resources/updated", R"("uri":"file:///0")");
      // The laws can tell callbacks apart only by what they say.
      return Message(id, choices.Among<Text>({"roots/list", "ping", "sampling/createMessage"}),
                     Cat(R"("from":)", id));
    case 2:
      return Message({}, "notifications/cancelled", Cat(R"("requestId":)", id));
    case 3:
      return Message({}, "notifications/progress",
                     Cat(R"("progressToken":)", id, R"(,"progress":)", choices.Below(4)));
    case 4:
    case 5:
      return Message(
          {},
          Cat("notifications/",
              choices.Among<Text>({"tools/list_changed", "prompts/list_changed", "message",
                                   "tasks/status", "napseer/requestFinished"})),
          Cat(R"("taskId":"t","status":"completed","requestId":)", id));
    case 6:
      return JsonArray({WorkerMessage(choices, modern), WorkerMessage(choices, modern)});
    default:
      return Noise(choices);
  }
}

// Unlike any answer of a worker's: the core takes a glued response that equals one of these for a
// line of the worker's log, and the laws do not know that.
std::string ClientAnswerTo(const Frame& callback, Choices& choices) {
  return Cat(R"({"jsonrpc":"2.0","id":)", callback->id_text.text(),
             choices.OneIn(8) ? R"(,"error":{"code":-1}})" : R"(,"result":{"roots":[]}})");
}

std::string WorkerAnswerTo(const Frame& request, Choices& choices) {
  const Text id = request->id_text.text();
  const std::string start = Cat(R"({"jsonrpc":"2.0","id":)", id);
  if (choices.OneIn(16)) return Cat(start, R"(,"error":{"code":-32601,"message":"no"}})");
  if (request->method == Method::kListen && !choices.OneIn(4)) {
    return Message({}, "notifications/subscriptions/acknowledged",
                   Cat(R"("notifications":{},"_meta":{)", Quote(kSubscriptionKey), ":", id, "}"));
  }
  return Cat(start, R"(,"result":{)", ResultMembers(request->method, choices), "}}");
}

}  // namespace understudy::fuzz
