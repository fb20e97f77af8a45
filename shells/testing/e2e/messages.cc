#include "shells/testing/e2e/messages.h"

namespace understudy::test {

std::string Request(const std::string& id, const std::string& method, const std::string& params) {
  return R"({"jsonrpc":"2.0","id":)" + id + R"(,"method":)" + Quote(method) + R"(,"params":)" +
         params + "}";
}

std::string Notification(const std::string& method, const std::string& params) {
  return R"({"jsonrpc":"2.0","method":)" + Quote(method) + R"(,"params":)" + params + "}";
}

std::string InitializeRequest(const std::string& id, const std::string& revision) {
  return Request(id, "initialize",
                 R"({"protocolVersion":)" + Quote(revision) +
                     R"(,"capabilities":{},"clientInfo":{"name":"test","version":"1"}})");
}

std::string Cancellation(const std::string& id) {
  return Notification("notifications/cancelled", R"({"requestId":)" + id + "}");
}

std::string ToolParams(const std::string& tool, const std::string& tag, const Words& script,
                       const std::string& more_arguments) {
  Words steps;
  for (const std::string& step : script) steps.push_back(Quote(step));
  return R"({"name":)" + Quote(tool) + R"(,"_meta":{"progressToken":)" + Quote(tag) +
         R"(},"arguments":{"tag":)" + Quote(tag) + R"(,"script":[)" + Join(steps, ",") + "]" +
         (more_arguments.empty() ? "" : ",") + more_arguments + "}}";
}

std::string Reported(const std::string& response, const std::string& name) {
  return TextAt(response, "result.structuredContent." + name);
}

bool Succeeded(const std::string& response) {
  return TextAt(response, "result.content.0.text") == "done";
}

std::string FailureOf(const std::string& response) {
  const bool is_tool_failure = JsonAt(response, "result.isError") == "true";
  const std::string failure =
      JsonAt(response, is_tool_failure ? "result._meta.understudy/failure" : "error.data");
  return failure.empty() ? "" : TextAt(failure, "outcome") + "/" + TextAt(failure, "reason");
}

std::string NoticeOf(const std::string& response) {
  return TextAt(response, "result.content.1.text");
}

}  // namespace understudy::test
