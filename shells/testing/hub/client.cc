#include "shells/testing/hub/client.h"

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy::hub {

ExchangeId Client::Open(std::string_view revision) {
  session.clear();
  return Post(ComposeRequest("0", Method::kInitialize,
                             JsonObject()
                                 .Text("protocolVersion", revision)
                                 .Json("capabilities", capabilities)
                                 .Json("clientInfo", JsonObject().Text("name", name).Build())
                                 .Build())
                  .view());
}

bool Client::Confirm(ExchangeId opening) {
  session = rig->reply(opening).Header(kSessionHeader);
  if (!session.empty()) Post(ComposeNotification(Method::kInitialized, {}).view());
  return !session.empty();
}

ExchangeId Client::Call(std::string_view tool, std::string_view arguments) {
  return Ask("tools/call", JsonObject().Text("name", tool).Json("arguments", arguments).Build());
}

ExchangeId Client::Ask(std::string_view method, std::string_view params) {
  const std::string id = Cat(++last_id);
  JsonObject meta;
  meta.Json("progressToken", id);
  HeaderMap headers;
  if (session.empty()) {
    meta.Text(kVersionKey, "2026-07-28")
        .Json("io.modelcontextprotocol/clientCapabilities", "{}")
        .Json("io.modelcontextprotocol/clientInfo", JsonObject().Text("name", name).Build());
    headers = {{"mcp-protocol-version", "2026-07-28"}, {"mcp-method", std::string(method)}};
    if (const JsonView tool = JsonView(params)["name"]) headers["mcp-name"] = tool.String();
  }
  JsonObject all;
  for (const JsonMember& member : JsonView(params).Members())
    all.Json(member.name.String(), member.value.text());
  return Send("POST",
              JsonObject()
                  .Text("jsonrpc", "2.0")
                  .Json("id", id)
                  .Text("method", method)
                  .Json("params", all.Json("_meta", meta.Build()).Build())
                  .Build(),
              std::move(headers));
}

ExchangeId Client::Cancel(int id) { return Post(ComposeCancellation(Cat(id), "enough").view()); }

ExchangeId Client::Post(std::string_view body) { return Send("POST", body, {}); }

ExchangeId Client::Get(std::string_view last_event_id) {
  return Send("GET", {}, {{"last-event-id", std::string(last_event_id)}});
}

ExchangeId Client::Delete() { return Send("DELETE", {}, {}); }

ExchangeId Client::Send(std::string method, std::string_view body, HeaderMap headers) {
  ServedRequest request;
  request.method = std::move(method);
  request.headers = std::move(headers);
  request.headers.insert(extra_headers.begin(), extra_headers.end());
  request.headers["content-type"] = "application/json";
  if (!session.empty()) request.headers["mcp-session-id"] = session;
  request.body = ByteBuffer(body);
  return rig->Request(std::move(request));
}

std::string Outcome(Client& client, std::string_view tool, std::string_view arguments) {
  const ExchangeId call = client.Call(tool, arguments);
  client.rig->AnswerAll();
  return client.rig->reply(call).Text();
}

Client Joined(Rig& rig, std::string name, std::string capabilities) {
  Client client{.rig = &rig, .name = std::move(name), .capabilities = std::move(capabilities)};
  UNDERSTUDY_CHECK(client.Join());
  return client;
}

}  // namespace understudy::hub
