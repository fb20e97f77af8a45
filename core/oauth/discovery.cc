#include "core/oauth/discovery.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/view.h"

namespace understudy::oauth {
namespace {

constexpr int kMostRedirects = 3;
constexpr size_t kLongestQuotation = 300;

std::vector<std::string> StringsOf(JsonView array) {
  std::vector<std::string> strings;
  for (const JsonView each : array.Elements()) strings.push_back(each.String());
  return strings;
}

absl::StatusOr<Address> Vet(const Address& server, std::string_view what, std::string_view text) {
  const std::optional<Address> address = Address::Parse(text);
  if (address && MayLeadTo(server, *address)) return *address;
  return absl::PermissionDeniedError(
      Cat("the server's ", what, " is '", Abridge(text, kLongestQuotation),
          "'; only a plain HTTPS address is followed",
          address && address->is_loopback ? ", and none on this machine" : ""));
}

// The first of `urls` that holds a JSON object with `member`; empty if none does. An outage is an
// error, since a later address might give another answer than the right one.
absl::StatusOr<std::string> FetchFirst(const Address& server, const std::vector<std::string>& urls,
                                       std::string_view member, const Web& web) {
  for (std::string url : urls) {
    for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
      if (const absl::Status vetted = Vet(server, "metadata", url).status(); !vetted.ok()) {
        if (redirects == 0) return vetted;
        break;
      }
      const Response response = web({url, {{"Accept", "application/json"}}});
      if (response.status == 0 || response.status == 429 || response.status > 501)
        return absl::UnavailableError(DescribeFailure(url, response));
      if (response.status == 200 && JsonView(Trim(response.body))[member])
        return std::string(Trim(response.body));
      if (response.status / 100 != 3) break;
      url = response.location;
    }
  }
  return "";
}

// A token for anything else would be one that this server could use there.
bool Covers(const std::optional<Address>& resource, const Address& server) {
  return resource && resource->origin == server.origin &&
         (server.path + "/").starts_with(resource->path + "/");
}

std::vector<std::string> PlacesOfMetadata(const Address& issuer) {
  std::vector<std::string> urls{
      Cat(issuer.origin, "/.well-known/oauth-authorization-server", issuer.path),
      Cat(issuer.origin, "/.well-known/openid-configuration", issuer.path)};
  if (!issuer.path.empty())
    urls.push_back(issuer.Canonical() + "/.well-known/openid-configuration");
  return urls;
}

absl::Status ReadMetadata(const Address& server, JsonView metadata, Provider& provider) {
  absl::Status status;
  const auto address = [&](std::string_view name) {
    std::string text = metadata[name].String();
    if (!text.empty()) status.Update(Vet(server, name, text).status());
    return text;
  };
  provider.issuer = metadata["issuer"].String();
  provider.authorization_endpoint = address("authorization_endpoint");
  provider.token_endpoint = address("token_endpoint");
  provider.registration_endpoint = address("registration_endpoint");
  provider.revocation_endpoint = address("revocation_endpoint");
  provider.client_methods = StringsOf(metadata["token_endpoint_auth_methods_supported"]);
  provider.lists_s256 = IsAmong("S256", StringsOf(metadata["code_challenge_methods_supported"]));
  const std::vector<std::string> scopes = StringsOf(metadata["scopes_supported"]);
  provider.has_offline_access = IsAmong("offline_access", scopes);
  provider.is_openid = IsAmong("openid", scopes);
  provider.promises_iss = metadata["authorization_response_iss_parameter_supported"].is_true();
  return status;
}

}  // namespace

absl::StatusOr<std::optional<Challenge>> AskForChallenge(const Address& server, const Web& web) {
  // A listing first: some servers let anybody open a session, and it would be left behind.
  for (const char* const body :
       {R"({"jsonrpc":"2.0","id":1,"method":"tools/list"})",
        R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",)"
        R"("capabilities":{},"clientInfo":{"name":"understudy","version":"1"}}})"}) {
    Request request{
        server.text,
        {{"Accept", "application/json, text/event-stream"}, {"Content-Type", "application/json"}},
        body};
    Response response = web(request);
    if (const std::optional<Address> moved = Address::Parse(response.location);
        moved && moved->origin == server.origin) {
      request.url = moved->text;
      response = web(request);
    }
    if (response.status == 0 || response.status >= 502)
      return absl::UnavailableError(DescribeFailure("the server", response));
    const std::optional<Challenge> challenge = Challenge::Parse(response.challenge);
    if (response.status == 401 || challenge) return std::optional(challenge.value_or(Challenge()));
  }
  return std::optional<Challenge>();
}

absl::StatusOr<Provider> Discover(const Address& server, const std::optional<Challenge>& challenge,
                                  Waivers waivers, const Web& web) {
  const std::string well_known = server.origin + "/.well-known/oauth-protected-resource";
  std::vector<std::string> places{well_known + server.path, well_known};
  if (challenge && !challenge->resource_metadata.empty())
    places.insert(places.begin(), challenge->resource_metadata);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  const absl::StatusOr<std::string> found =
      FetchFirst(server, places, "authorization_servers", web);
  if (!found.ok()) return found.status();
  const JsonView resource(*found);

  Provider provider;
  provider.resource = resource ? resource["resource"].String() : server.Canonical();
  if (waivers.no_resource) {
    provider.resource.clear();
  } else if (!Covers(Address::Parse(provider.resource), server)) {
    return absl::PermissionDeniedError(
        Cat("the server wants a token for '", Abridge(provider.resource, kLongestQuotation),
            "', which is not its own address; if you trust it, add --no-resource"));
  }
  provider.scope = JoinScopes(absl::StrJoin(StringsOf(resource["scopes_supported"]), " "), {});

  // In revision 2025-03-26 the server's own origin gives the tokens.
  const absl::StatusOr<Address> issuer =
      Vet(server, "authorization server",
          resource ? resource.At("/authorization_servers/0").String() : server.origin);
  if (!issuer.ok()) return issuer.status();
  const absl::StatusOr<std::string> metadata =
      FetchFirst(server, PlacesOfMetadata(*issuer), "token_endpoint", web);
  if (!metadata.ok()) return metadata.status();
  if (metadata->empty()) {
    if (resource)
      return absl::FailedPreconditionError(
          Cat(issuer->text, ", which the server names, publishes no OAuth metadata"));
    if (!challenge) return absl::NotFoundError("the server asks for no sign-in");
    provider.issuer = server.origin;
    provider.authorization_endpoint = server.origin + "/authorize";
    provider.token_endpoint = server.origin + "/token";
    provider.registration_endpoint = server.origin + "/register";
    return provider;
  }
  if (absl::Status read = ReadMetadata(server, JsonView(*metadata), provider); !read.ok())
    return read;
  // An origin that we have made up ourselves may as well end in a slash.
  const bool is_same =
      provider.issuer == issuer->text || (!resource && provider.issuer == issuer->text + "/");
  if (!is_same && !waivers.any_issuer)
    return absl::PermissionDeniedError(
        Cat("the metadata of ", issuer->text, " name another issuer, '",
            Abridge(provider.issuer, kLongestQuotation), "'; if you trust that, add --any-issuer"));
  return provider;
}

std::string DescribeFailure(std::string_view who, const Response& response) {
  if (response.status == 0) return Cat(who, " could not be reached (", response.body, ")");
  const JsonView body(Trim(response.body));
  std::string words = body["error"].String();
  if (const std::string more = body["error_description"].String(); !more.empty())
    words += Cat(words.empty() ? "" : ", ", more);
  return Cat(who, " answered HTTP ", response.status, words.empty() ? "" : ": ",
             Abridge(words, kLongestQuotation));
}

}  // namespace understudy::oauth
