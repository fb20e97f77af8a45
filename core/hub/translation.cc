#include "core/hub/translation.h"

#include <algorithm>

#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/mcp/dialect.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy::hub {

SharedText AnswerDiscovery(const Frame& discover, const Frame& opened) {
  const JsonView able = discover->meta[kCapabilitiesKey];
  if (able["elicitation"] || able["sampling"] || able["roots"])
    return ComposeError(discover->id_text.text(), kMethodNotFound,
                        "[understudy] The shared worker was opened with initialize; do likewise");
  JsonObject capabilities;
  for (const std::string_view name : {"tools", "prompts", "resources", "completions"})
    capabilities.Json(name, opened->body["capabilities"][name].text());
  return ComposeResult(discover->id_text.text(),
                       JsonObject()
                           .Text("resultType", "complete")
                           .Json("supportedVersions", JsonArray({Quote(kModernRevision)}))
                           .Json("capabilities", capabilities.Build())
                           .Json("instructions", opened->body["instructions"].text())
                           .Json("ttlMs", "0")
                           .Text("cacheScope", "private")
                           .Json("_meta", JsonObject()
                                              .Json("io.modelcontextprotocol/serverInfo",
                                                    opened->body["serverInfo"].text())
                                              .Build())
                           .Build());
}

SharedText AcknowledgeListen(const Frame& listen) {
  const JsonView wanted = listen->body["notifications"];
  return ComposeNotification(Method::kListenAcknowledged,
                             JsonObject()
                                 .Json("notifications", wanted ? wanted.text() : "{}")
                                 .Json("_meta", SubscriptionTag(listen))
                                 .Build());
}

std::vector<std::string> UrisOf(const Frame& listen) {
  std::vector<std::string> uris;
  for (const JsonView uri : listen->body["notifications"]["resourceSubscriptions"].Elements())
    uris.push_back(uri.String());
  return uris;
}

Frame WithoutEnvelope(const Frame& request) {
  JsonObject rest;
  for (const JsonMember& member : request->meta.Members()) {
    if (const std::string name = member.name.String();
        !name.starts_with("io.modelcontextprotocol/"))
      rest.Json(name, member.value.text());
  }
  return Reread(Splice(request.text()).Replace(request->meta, rest.Build()).Apply());
}

SharedText WithResultType(const Frame& request, const Frame& response) {
  if (response->kind != FrameKind::kResult || !response->body.is_object()) return response.text();
  Splice splice(response.text());
  splice.Set(response->body, "resultType", R"("complete")");
  if (IsListing(request->method) || request->method == Method::kResourcesRead)
    splice.Set(response->body, "ttlMs", "0").Set(response->body, "cacheScope", R"("private")");
  return splice.Apply();
}

std::optional<SharedText> ForListen(const Frame& listen, const Frame& notification) {
  const JsonView uri = notification->body["uri"];
  bool is_wanted = notification->method == Method::kResourceUpdated &&
                   std::ranges::any_of(UrisOf(listen), [&](const std::string& each) {
                     return Covers(each, uri.String());
                   });
  for (const ListKind& list : {kTools, kPrompts, kResources})
    is_wanted |= notification->method == list.announcement &&
                 listen->body["notifications"][list.listen_flag].is_true();
  if (!is_wanted) return std::nullopt;
  return ComposeNotification(
      notification->method,
      JsonObject().Json("uri", uri.text()).Json("_meta", SubscriptionTag(listen)).Build());
}

bool Covers(std::string_view subscribed, std::string_view uri) {
  return uri.starts_with(subscribed) &&
         (uri.size() == subscribed.size() || subscribed.ends_with('/') ||
          std::string_view("/#?").find(uri[subscribed.size()]) != std::string_view::npos);
}

}  // namespace understudy::hub
