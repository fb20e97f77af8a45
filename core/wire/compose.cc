#include "core/wire/compose.h"

#include "core/json/splice.h"
#include "core/json/text.h"

namespace understudy {
namespace {

JsonObject JsonRpcObject(std::string_view id) {
  return JsonObject().Text("jsonrpc", "2.0").Json("id", id);
}

}  // namespace

SharedText ComposeRequest(std::string_view id, Method method, std::string_view params) {
  return SharedText(
      JsonRpcObject(id).Text("method", NameOf(method)).Json("params", params).Build());
}

SharedText ComposeNotification(Method method, std::string_view params) {
  return ComposeRequest({}, method, params);
}

SharedText ComposeResult(std::string_view id, std::string_view result) {
  return SharedText(JsonRpcObject(id).Json("result", result).Build());
}

SharedText ComposeError(std::string_view id, int code, std::string_view message,
                        std::string_view data) {
  const std::string error = JsonObject()
                                .Json("code", std::to_string(code))
                                .Text("message", message)
                                .Json("data", data)
                                .Build();
  return SharedText(JsonRpcObject(id).Json("error", error).Build());
}

SharedText ComposeCancellation(std::string_view id, std::string_view reason) {
  return ComposeNotification(Method::kCancelled,
                             JsonObject().Json("requestId", id).Text("reason", reason).Build());
}

std::string TextBlock(std::string_view text) {
  return JsonObject().Text("type", "text").Text("text", text).Build();
}

SharedText WithId(const Frame& frame, std::string_view id) {
  return Splice(frame.text()).Replace(frame->id_text, id).Apply();
}

}  // namespace understudy
