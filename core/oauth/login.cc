#include "core/oauth/login.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/base/words.h"
#include "core/json/text.h"
#include "core/json/view.h"

namespace understudy::oauth {
namespace {

constexpr int kLoginFormat = 1;
constexpr size_t kLongestToken = size_t{16} * 1024;
constexpr double kLongestLifeInSeconds = 1e9;

std::string_view Spelled(bool value) { return value ? "true" : "false"; }

WallTime TimeIn(JsonView milliseconds) {
  return WallTime(static_cast<int64_t>(std::clamp(milliseconds.Number().value_or(0), 0.0, 1e15)));
}

// It goes into a header.
bool IsToken(std::string_view text) {
  return text.size() <= kLongestToken &&
         std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

bool EndsWithin(const Login& login, WallTime now, int share, WallTime at_most) {
  return login.expires_at && *login.expires_at - now <=
                                 std::min((*login.expires_at - login.issued_at) / share, at_most);
}

Request AsClient(const Client& client, std::string url, Form form) {
  Request request{
      std::move(url),
      {{"Accept", "application/json"}, {"Content-Type", "application/x-www-form-urlencoded"}}};
  if (client.method == "client_secret_basic") {
    request.headers.push_back(
        {"Authorization", "Basic " + absl::Base64Escape(Cat(EncodeComponent(client.id), ":",
                                                            EncodeComponent(client.secret)))});
  } else {
    form.emplace_back("client_id", client.id);
    if (client.method == "client_secret_post") form.emplace_back("client_secret", client.secret);
  }
  request.body = EncodeForm(form);
  return request;
}

// A provider may quote what it refuses.
std::string DescribeWithoutSecrets(const Login& login, Response response) {
  for (const std::string& secret : {login.access_token, login.refresh_token, login.client.secret}) {
    if (!secret.empty()) absl::StrReplaceAll({{secret, "[masked]"}}, &response.body);
  }
  return DescribeFailure(login.issuer, response);
}

}  // namespace

absl::StatusOr<Login> Login::Parse(std::string_view json) {
  const JsonView root(Trim(json));
  if (root["format"].Number() > kLoginFormat)
    return absl::FailedPreconditionError("it was written by a later understudy");
  const JsonView client = root["client"];
  Login login{
      .url = root["url"].String(),
      .id = root["id"].String(),
      .issuer = root["issuer"].String(),
      .resource = root["resource"].String(),
      .token_endpoint = root["tokenEndpoint"].String(),
      .revocation_endpoint = root["revocationEndpoint"].String(),
      .waivers = {root["anyIssuer"].is_true(), root["noResource"].is_true(),
                  root["assumeS256"].is_true()},
      .client = {client["id"].String(), client["secret"].String(), client["method"].String(),
                 client["redirectUri"].String(), client["given"].is_true()},
      .is_for_machine = root["clientCredentials"].is_true(),
      .scope = root["scope"].String(),
      .access_token = root["accessToken"].String(),
      .refresh_token = root["refreshToken"].String(),
      .issued_at = TimeIn(root["issuedAt"]),
      .ending = root["ending"].String()};
  if (root["expiresAt"].is_number()) login.expires_at = TimeIn(root["expiresAt"]);
  if (!root.text().ends_with('}') || !root["format"].is_number() || login.url.empty() ||
      !root["ending"] || !IsToken(login.access_token))
    return absl::DataLossError("it is damaged");
  return login;
}

std::string Login::Json() const {
  return JsonObject()
      .Json("format", Cat(kLoginFormat))
      .Text("url", url)
      .Text("id", id)
      .Text("issuer", issuer)
      .Text("resource", resource)
      .Text("tokenEndpoint", token_endpoint)
      .Text("revocationEndpoint", revocation_endpoint)
      .Json("anyIssuer", Spelled(waivers.any_issuer))
      .Json("noResource", Spelled(waivers.no_resource))
      .Json("assumeS256", Spelled(waivers.assume_s256))
      .Json("client", JsonObject()
                          .Text("id", client.id)
                          .Text("secret", client.secret)
                          .Text("method", client.method)
                          .Text("redirectUri", client.redirect_uri)
                          .Json("given", Spelled(client.is_given))
                          .Build())
      .Json("clientCredentials", Spelled(is_for_machine))
      .Text("scope", scope)
      .Text("accessToken", access_token)
      .Text("refreshToken", refresh_token)
      .Json("issuedAt", Cat(issued_at.count()))
      .Json("expiresAt", expires_at ? Cat(expires_at->count()) : "")
      .Text("ending", ending)
      .Build();
}

bool Login::IsDue(WallTime now) const { return EndsWithin(*this, now, 3, 5min); }

bool Login::IsSpent(WallTime now) const { return EndsWithin(*this, now, 10, 5s); }

Request TokenRequest(const Login& login, Form form) {
  form.emplace_back("resource", login.resource);
  return AsClient(login.client, login.token_endpoint, std::move(form));
}

absl::Status TakeTokens(Login& login, const Response& response, WallTime asked_at) {
  const JsonView body(Trim(response.body));
  const std::string token = body["access_token"].String();
  const std::string next = body["refresh_token"].String();
  if (response.status / 100 != 2 || token.empty() || !IsToken(token) || !IsToken(next))
    return absl::UnavailableError(Cat(DescribeWithoutSecrets(login, response),
                                      response.status / 100 == 2 ? ", with no usable token" : ""));
  if (Lower(body["token_type"].String()) == "dpop")
    return absl::UnimplementedError(
        Cat(login.issuer, " gives only DPoP tokens, which understudy cannot use"));
  login.access_token = token;
  if (!next.empty()) login.refresh_token = next;
  if (std::string granted = JoinScopes(body["scope"].String(), ""); !granted.empty())
    login.scope = std::move(granted);
  login.issued_at = asked_at;
  login.expires_at.reset();
  // Some providers put it in quotes.
  const std::string quoted = body["expires_in"].String();
  const double life = (quoted.empty() ? body["expires_in"] : JsonView(quoted)).Number().value_or(0);
  if (life > 0 && life < kLongestLifeInSeconds)
    login.expires_at = asked_at + WallTime(static_cast<int64_t>(1000 * life));
  return absl::OkStatus();
}

Request RenewalRequest(const Login& login) {
  if (login.is_for_machine)
    return TokenRequest(login, {{"grant_type", "client_credentials"}, {"scope", login.scope}});
  return TokenRequest(login,
                      {{"grant_type", "refresh_token"}, {"refresh_token", login.refresh_token}});
}

RenewalOutcome TakeRenewal(Login& login, const Response& response, WallTime asked_at,
                           bool was_cut_off) {
  const absl::Status taken = TakeTokens(login, response, asked_at);
  if (taken.ok()) return {Renewal::kDone};
  const std::string why(taken.message());
  const std::string error = JsonView(Trim(response.body))["error"].String();
  const bool is_verdict = response.status != 0 && response.status < 500 && response.status != 408 &&
                          response.status != 429 &&
                          (!error.empty() || response.status == 400 || response.status == 401) &&
                          !IsAmong(error, {"server_error", "temporarily_unavailable", "slow_down"});
  if (!is_verdict) return {Renewal::kPutOff, why};
  if (error != "invalid_grant" || login.is_for_machine) return {Renewal::kRefused, why};
  login.access_token = login.refresh_token = {};
  login.ending =
      was_cut_off
          ? "a renewal was cut off before its new token could be stored, and the old one is used up"
          : why;
  return {Renewal::kEnded, login.ending};
}

std::optional<std::string> Revoke(const Login& login, const Web& web) {
  if (login.has_ended()) return std::nullopt;
  if (login.revocation_endpoint.empty()) return Cat(login.issuer, " offers no way to revoke them");
  std::optional<std::string> failure;
  for (const auto& [kind, token] :
       Form{{"refresh_token", login.refresh_token}, {"access_token", login.access_token}}) {
    if (token.empty()) continue;
    const Response response =
        web(AsClient(login.client, login.revocation_endpoint,
                     {{"token", token}, {"token_type_hint", std::string(kind)}}));
    // Many providers cannot revoke an access token, which soon runs out.
    const bool matters = kind == "refresh_token" || login.refresh_token.empty();
    if (response.status / 100 != 2 && matters) failure = DescribeWithoutSecrets(login, response);
  }
  return failure;
}

}  // namespace understudy::oauth
