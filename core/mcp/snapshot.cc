#include "core/mcp/snapshot.h"

#include <vector>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/mcp/dialect.h"
#include "core/version.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

bool IsUsable(Method method, const Frame& response) {
  if (response->kind == FrameKind::kError) return method == Method::kDiscover || IsListing(method);
  if (response->kind != FrameKind::kResult) return false;
  if (method == Method::kInitialize) return response->body["protocolVersion"].is_string();
  if (method == Method::kDiscover) return response->body["supportedVersions"].is_array();
  return IsListing(method) && response->body[EntriesMember(method)].is_array();
}

}  // namespace

Snapshot Snapshot::From(const Line& line) {
  Snapshot snapshot;
  if (const auto* batch = std::get_if<Batch>(&line.content)) {
    for (const Frame& response : batch->Frames())
      snapshot.Set(MethodNamed(response->id_text), response);
  }
  return snapshot;
}

Snapshot Snapshot::OfNothing(JsonView version) {
  const std::string opening =
      JsonObject()
          .Json("protocolVersion", version.text())
          .Json("capabilities", R"({"tools":{},"prompts":{},"resources":{}})")
          .Json("serverInfo",
                JsonObject().Text("name", "understudy").Text("version", kProductVersion).Build())
          .Build();
  Snapshot snapshot;
  snapshot.Set(Method::kInitialize, Reread(ComposeResult("0", opening)));
  // The client then falls back to a handshake, which nearly every server takes.
  snapshot.Set(Method::kDiscover, Reread(ComposeError("0", kMethodNotFound, "Method not found")));
  return snapshot;
}

bool Snapshot::Set(Method method, const Frame& response) {
  if (!IsUsable(method, response)) return false;
  const SharedText named = WithId(response, Quote(NameOf(method)));
  if (const Frame* known = Find(method); known != nullptr && known->text() == named) return false;
  answers_.insert_or_assign(method, named == response.text() ? response : Reread(named));
  return true;
}

bool Snapshot::SetList(Method listing, std::string_view entries) {
  const std::string result = JsonObject().Json(EntriesMember(listing), entries).Build();
  return Set(listing, Reread(ComposeResult(Quote(NameOf(listing)), result)));
}

const Frame* Snapshot::Find(Method method) const {
  const auto place = answers_.find(method);
  return place == answers_.end() ? nullptr : &place->second;
}

JsonView Snapshot::List(Method listing) const {
  const Frame* answer = Find(listing);
  if (answer == nullptr || (*answer)->kind != FrameKind::kResult) return {};
  return (*answer)->body[EntriesMember(listing)];
}

SharedText Snapshot::Text() const {
  std::vector<std::string> responses;
  for (const auto& [method, response] : answers_) responses.emplace_back(response.root().text());
  return SharedText(JsonArray(responses));
}

std::string SnapshotKey(const Frame& request) {
  const auto key = [](Method opening, JsonView version, JsonView capabilities) {
    return Cat(NameOf(opening), " ", version.text(), " ", Canonical(capabilities.text()));
  };
  if (request->method == Method::kInitialize)
    return key(Method::kInitialize, request->body["protocolVersion"],
               request->body["capabilities"]);
  if (request->method != Method::kDiscover && !request->version) return {};
  return key(Method::kDiscover, request->version, request->meta[kCapabilitiesKey]);
}

std::string_view EntriesMember(Method listing) {
  if (listing == Method::kToolsList) return "tools";
  if (listing == Method::kPromptsList) return "prompts";
  return listing == Method::kResourcesList ? "resources" : "resourceTemplates";
}

}  // namespace understudy
