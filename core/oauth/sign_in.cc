#include "core/oauth/sign_in.h"

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/text.h"
#include "core/json/view.h"

namespace understudy::oauth {
namespace {

std::string MethodWithSecret(const Provider& provider) {
  const bool takes_only_forms = !IsAmong("client_secret_basic", provider.client_methods) &&
                                IsAmong("client_secret_post", provider.client_methods);
  return takes_only_forms ? "client_secret_post" : "client_secret_basic";
}

}  // namespace

absl::StatusOr<SignIn> SignIn::Prepare(const Address& server, Wishes wishes,
                                       const std::optional<Login>& last,
                                       const std::optional<Challenge>& seen, Chance chance,
                                       const Web& web) {
  if (!MayLeadTo(server, server))
    return absl::InvalidArgumentError(
        "a token would go to that server unencrypted; use https://, or a tunnel to localhost");
  absl::StatusOr<std::optional<Challenge>> asked = AskForChallenge(server, web);
  if (!asked.ok()) return asked.status();
  const std::optional<Challenge>& challenge = *asked ? *asked : seen;
  absl::StatusOr<Provider> provider = Discover(server, challenge, wishes.waivers, web);
  if (!provider.ok()) return provider.status();

  // A client, and what it was granted, belong to one issuer. Under --any-issuer anybody may claim
  // its name, so what counts as well is where the secret would go.
  const auto origin_of = [](const std::string& url) {
    return Address::Parse(url).value_or(Address()).origin;
  };
  const bool goes_on = last && last->issuer == provider->issuer &&
                       origin_of(last->token_endpoint) == origin_of(provider->token_endpoint);
  if (goes_on && last->client.is_given && IsAmong(wishes.client.id, {"", last->client.id})) {
    wishes.is_for_machine |= wishes.client.id.empty() && last->is_for_machine;
    wishes.client.id = last->client.id;
    if (wishes.client.secret.empty()) wishes.client.secret = last->client.secret;
    if (wishes.client.redirect_uri.empty()) wishes.client.redirect_uri = last->client.redirect_uri;
  }
  Client& client = wishes.client;
  client.is_given = !client.id.empty();
  client.method = client.secret.empty() ? "none" : MethodWithSecret(*provider);
  if (wishes.is_for_machine && (client.id.empty() || client.secret.empty()))
    return absl::InvalidArgumentError(
        "--client-credentials needs --client-id, and the secret in UNDERSTUDY_CLIENT_SECRET");
  if (!wishes.is_for_machine && provider->authorization_endpoint.empty())
    return absl::FailedPreconditionError(
        Cat(provider->issuer, " has no sign-in for people; try --client-credentials"));
  if (!wishes.is_for_machine && !provider->lists_s256 && !wishes.waivers.assume_s256)
    return absl::FailedPreconditionError(
        Cat(provider->issuer,
            " does not say that it has PKCE with S256, which keeps a stolen code from being used; "
            "if you know that it has, add --assume-s256"));

  std::string scope = wishes.scope;
  if (scope.empty()) {
    const bool is_told = challenge && !challenge->scope.empty();
    scope = JoinScopes(is_told ? challenge->scope : provider->scope, seen ? seen->scope : "");
    scope = JoinScopes(goes_on ? last->scope : "", scope);
  }
  // Alone, it would replace the scopes that the provider gives by default.
  if (provider->has_offline_access && !wishes.is_for_machine && !scope.empty())
    scope = JoinScopes(scope, "offline_access");
  Login login{.url = server.Canonical(),
              .id = chance.login_id,
              .issuer = provider->issuer,
              .resource = provider->resource,
              .token_endpoint = provider->token_endpoint,
              .revocation_endpoint = provider->revocation_endpoint,
              .waivers = wishes.waivers,
              .client = std::move(client),
              .is_for_machine = wishes.is_for_machine,
              .scope = std::move(scope)};
  return SignIn(*std::move(provider), std::move(login), std::move(chance));
}

absl::StatusOr<Login> SignIn::FinishForMachine(WallTime now, const Web& web) const {
  return Redeem(RenewalRequest(login_), now, web);
}

absl::StatusOr<std::string> SignIn::Begin(const std::string& redirect_uri, const Web& web) {
  login_.client.redirect_uri = redirect_uri;
  if (absl::Status registered = login_.client.is_given ? absl::OkStatus() : Register(web);
      !registered.ok())
    return registered;
  // OpenID grants offline access only with this prompt.
  const bool needs_consent =
      provider_.is_openid && IsAmong("offline_access", Split(login_.scope, ' '));
  const std::string& endpoint = provider_.authorization_endpoint;
  return Cat(endpoint, endpoint.find('?') == std::string::npos ? "?" : "&",
             EncodeForm({{"response_type", "code"},
                         {"client_id", login_.client.id},
                         {"redirect_uri", redirect_uri},
                         {"state", chance_.state},
                         {"code_challenge", chance_.challenge},
                         {"code_challenge_method", "S256"},
                         {"scope", login_.scope},
                         {"resource", login_.resource},
                         {"prompt", needs_consent ? "consent" : ""}}));
}

// For each sign-in anew, so that neither a purged registration nor its port can get in the way.
absl::Status SignIn::Register(const Web& web) {
  constexpr std::string_view kRemedy =
      "; get a client id from whoever runs the server, and give it with --client-id, its port with "
      "--port, and any secret in UNDERSTUDY_CLIENT_SECRET. A server that wants an API key takes it "
      "by --header";
  if (provider_.registration_endpoint.empty())
    return absl::FailedPreconditionError(
        Cat(provider_.issuer, " has no open registration", kRemedy));
  const bool takes_public =
      provider_.client_methods.empty() || IsAmong("none", provider_.client_methods);
  const Response response = web(
      {provider_.registration_endpoint,
       {{"Accept", "application/json"}, {"Content-Type", "application/json"}},
       JsonObject()
           .Text("client_name", "understudy")
           .Text("application_type", "native")
           .Json("redirect_uris", JsonArray({Quote(login_.client.redirect_uri)}))
           .Json("grant_types", R"(["authorization_code","refresh_token"])")
           .Json("response_types", R"(["code"])")
           .Text("token_endpoint_auth_method", takes_public ? "none" : MethodWithSecret(provider_))
           .Build()});
  const JsonView body(Trim(response.body));
  Client& client = login_.client;
  client.id = body["client_id"].String();
  if (response.status / 100 != 2 || client.id.empty())
    return absl::FailedPreconditionError(
        Cat("cannot register: ", DescribeFailure(provider_.issuer, response),
            response.status / 100 == 4 ? kRemedy : ""));
  client.secret = body["client_secret"].String();
  client.method = body["token_endpoint_auth_method"].String();
  if (client.method.empty()) {
    const bool is_public = client.secret.empty() || IsAmong("none", provider_.client_methods);
    client.method = is_public ? "none" : MethodWithSecret(provider_);
  }
  return absl::OkStatus();
}

bool SignIn::IsAnsweredBy(std::string_view query) const {
  const auto fields = DecodeForm(query);
  return fields && fields->contains("state") && fields->at("state") == chance_.state;
}

absl::StatusOr<Login> SignIn::Finish(std::string_view query, WallTime now, const Web& web) const {
  if (!IsAnsweredBy(query))
    return absl::InvalidArgumentError("that address is not of this sign-in");
  std::map<std::string, std::string> fields = DecodeForm(query).value();
  // Nothing else of an answer from another issuer may be used, or shown.
  const bool is_ours =
      fields.contains("iss") ? fields["iss"] == provider_.issuer : !provider_.promises_iss;
  if (!is_ours && !login_.waivers.any_issuer)
    return absl::PermissionDeniedError(
        Cat("the browser came back without the name of ", provider_.issuer,
            " as its issuer, so its code was not used; if you trust the server, add --any-issuer"));
  if (fields["code"].empty())
    return absl::PermissionDeniedError(
        WithHint(Cat(provider_.issuer, " refused the sign-in: ",
                     Abridge(Trim(Cat(fields["error"], " ", fields["error_description"])), 300))));
  return Redeem(TokenRequest(login_, {{"grant_type", "authorization_code"},
                                      {"code", fields["code"]},
                                      {"redirect_uri", login_.client.redirect_uri},
                                      {"code_verifier", chance_.verifier}}),
                now, web);
}

absl::StatusOr<Login> SignIn::Redeem(const Request& request, WallTime now, const Web& web) const {
  Login login = login_;
  const absl::Status taken = TakeTokens(login, web(request), now);
  if (taken.ok()) return login;
  return absl::Status(taken.code(), WithHint(std::string(taken.message())));
}

std::string SignIn::WithHint(std::string failure) const {
  const std::string lower = Lower(failure);
  const bool blames_resource = lower.find("invalid_target") != std::string::npos ||
                               lower.find("resource") != std::string::npos;
  if (blames_resource && !login_.resource.empty())
    failure += "; if this provider does not take a resource parameter, add --no-resource";
  if (lower.find("invalid_scope") != std::string::npos)
    failure +=
        Cat("; it was asked for '", Abridge(login_.scope, 300), "', and --scope chooses others");
  return failure;
}

}  // namespace understudy::oauth
