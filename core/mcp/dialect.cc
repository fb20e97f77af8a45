#include "core/mcp/dialect.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/json/splice.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

constexpr std::string_view kFirstRevisionWithoutNullIds = "2025-11-25";
constexpr std::string_view kUnsupportedVersion = "-32022";
constexpr std::array<ListKind, 3> kLists{kTools, kPrompts, kResources};

}  // namespace

std::string SubscriptionTag(const Frame& listen) {
  return JsonObject().Json(kSubscriptionKey, listen->id_text.text()).Build();
}

bool ListsVersion(JsonView versions, std::string_view version) {
  const std::vector<JsonView> listed = versions.Elements();
  return std::any_of(listed.begin(), listed.end(),
                     [&](JsonView each) { return each.Spells(version); });
}

Dialect::Era Dialect::ShownBy(const Frame& request) {
  if (request->method == Method::kDiscover || request->method == Method::kPing) return Unknown{};
  if (!request->version) return Bare{};
  return Modern{JsonObject()
                    .Json(kVersionKey, request->version.text())
                    .Json(kCapabilitiesKey, request->meta[kCapabilitiesKey].text())
                    .Json(kClientKey, request->meta[kClientKey].text())
                    .Build(),
                request->version.String()};
}

Dialect::Handshake Dialect::AgreedIn(const Frame& initialize, const Frame& result) {
  const JsonView version = result->body["protocolVersion"];
  const SharedText params{std::string(initialize->body.text())};
  Splice agreed(params);
  if (const JsonView asked = JsonView(params.view())["protocolVersion"]; asked && version) {
    agreed.Replace(asked, version.text());
  }
  return {std::string(agreed.Apply().view()), version.String(), std::nullopt};
}

std::string_view Dialect::version() const {
  if (const auto* handshake = std::get_if<Handshake>(&era_)) return handshake->version;
  if (const auto* modern = std::get_if<Modern>(&era_)) return modern->version;
  return {};
}

std::string Dialect::client() const {
  JsonView info;
  if (const auto* handshake = std::get_if<Handshake>(&era_)) {
    info = JsonView(handshake->params)["clientInfo"];
  } else if (const auto* modern = std::get_if<Modern>(&era_)) {
    info = JsonView(modern->meta)[kClientKey];
  }
  return Abridge(Trim(Cat(info["name"].String(), " ", info["version"].String())), 100);
}

void Dialect::LearnCapabilities(Method asked, const Frame& response) {
  const bool succeeded = response->kind == FrameKind::kResult;
  if (asked == Method::kDiscover) {
    if (Is<Handshake>(era_)) return;
    discovery_answered_ = true;
    discovers_ = discovers_ || (succeeded && response->body["supportedVersions"]);
  }
  if (succeeded) capabilities_ = response->body["capabilities"].text();
}

bool Dialect::Declares(const ListKind& list) const {
  return capabilities_ && JsonView(*capabilities_)[list.capability].is_object();
}

bool Dialect::needs_discovery() const { return Is<Modern>(era_) && !discovery_answered_; }

std::optional<Dialect::Request> Dialect::Opening() const {
  if (const auto* handshake = std::get_if<Handshake>(&era_)) {
    return Request{Method::kInitialize, handshake->params};
  }
  if (Is<Modern>(era_) && discovers_) return Request{Method::kDiscover, Params()};
  return std::nullopt;
}

std::optional<SharedText> Dialect::AfterOpening() const {
  const auto* handshake = std::get_if<Handshake>(&era_);
  if (handshake == nullptr || !handshake->initialized) return std::nullopt;
  return handshake->initialized->text();
}

std::optional<std::string> Dialect::WhyUnfit(Method asked, const Frame& response) const {
  const bool failed = response->kind == FrameKind::kError;
  const std::string code = Abridge(response->body["code"].text(), 20);
  const std::string in_use = Abridge(version(), 40);
  if (asked == Method::kInitialize) {
    if (failed) return Cat("it refused the handshake of revision ", in_use, " with error ", code);
    const std::string answered = response->body["protocolVersion"].String();
    const auto* handshake = std::get_if<Handshake>(&era_);
    if (answered == version() || (handshake != nullptr && handshake->provisional))
      return std::nullopt;
    return Cat("it answered the handshake with revision ", Abridge(answered, 40),
               ", but this session uses ", in_use);
  }
  if (!Is<Modern>(era_)) return std::nullopt;
  const bool fit =
      asked == Method::kDiscover
          ? !failed && ListsVersion(response->body["supportedVersions"], version())
          : (failed ? code != kUnsupportedVersion : response->result_type || !typed_results_);
  if (fit) return std::nullopt;
  return Cat("it does not speak revision ", in_use, ", which this session uses");
}

std::string Dialect::Params(std::string_view cursor) const {
  return ParamsWith(JsonObject().Json("cursor", cursor));
}

std::string Dialect::ParamsWith(JsonObject members) const {
  const auto* modern = std::get_if<Modern>(&era_);
  return members.Json("_meta", modern ? modern->meta : "").Build();
}

SharedText Dialect::StoredResult(const Frame& request, JsonView stored) const {
  SharedText response = ComposeResult(request->id_text.text(), stored.text());
  if (stored["resultType"] || !(request->version || Is<Modern>(era_))) return response;
  return Splice(response)
      .Set(JsonView(response.view())["result"], "resultType", R"("complete")")
      .Apply();
}

SharedText Dialect::Result(const Frame& request, JsonObject result) const {
  if (request->version || Is<Modern>(era_)) {
    result.Text("resultType", "complete");
    if (IsListing(request->method)) result.Json("ttlMs", "0").Text("cacheScope", "private");
  }
  return ComposeResult(request->id_text.text(), result.Build());
}

std::string_view Dialect::unreadable_id() const {
  return version() >= kFirstRevisionWithoutNullIds ? "" : "null";
}

std::vector<SharedText> Dialect::Announce(const ListKind& list,
                                          const std::vector<Frame>& listens) const {
  std::vector<SharedText> announcements;
  if (Is<Modern>(era_)) {
    if (capabilities_ && !Declares(list)) return announcements;
    for (const Frame& listen : listens) {
      if (!listen->body["notifications"][list.listen_flag].is_true()) continue;
      announcements.push_back(ComposeNotification(
          list.announcement, JsonObject().Json("_meta", SubscriptionTag(listen)).Build()));
    }
  } else if (Declares(list) || (Is<Bare>(era_) && list.announcement == Method::kToolsChanged)) {
    announcements.push_back(ComposeNotification(list.announcement, {}));
  }
  return announcements;
}

SharedText Dialect::Acknowledge(const Frame& listen, const Frame& acknowledgement) const {
  Splice splice(acknowledgement.text());
  const JsonView granted = acknowledgement->body["notifications"];
  for (const ListKind& list : kLists) {
    if (granted.is_object() && listen->body["notifications"][list.listen_flag].is_true() &&
        (!capabilities_ || Declares(list))) {
      splice.Set(granted, list.listen_flag, "true");
    }
  }
  return splice.Apply();
}

SharedText Dialect::Acknowledge(const Frame& listen) const {
  const std::string params =
      JsonObject().Json("notifications", "{}").Json("_meta", SubscriptionTag(listen)).Build();
  return Acknowledge(listen, Reread(ComposeNotification(Method::kListenAcknowledged, params)));
}

Splice PromiseAnnouncements(const Frame& result) {
  Splice splice(result.text());
  for (const ListKind& list : kLists) {
    const JsonView declared = result->body["capabilities"][list.capability];
    if (declared.is_object()) splice.Set(declared, "listChanged", "true");
  }
  return splice;
}

std::vector<SharedText> AnnounceUpdates(const Frame& subscription) {
  const bool is_listen = subscription->method == Method::kListen;
  const JsonView params = subscription->body;
  std::vector<SharedText> updates;
  for (const JsonView uri : is_listen ? params["notifications"]["resourceSubscriptions"].Elements()
                                      : std::vector{params["uri"]}) {
    updates.push_back(ComposeNotification(
        Method::kResourceUpdated, JsonObject()
                                      .Json("uri", uri.text())
                                      .Json("_meta", is_listen ? SubscriptionTag(subscription) : "")
                                      .Build()));
  }
  return updates;
}

}  // namespace understudy
