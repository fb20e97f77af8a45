#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/oauth/sign_in.h"

namespace understudy::oauth {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Address, OnlyPlainOnesAreTaken) {
  for (const char* text : {"javascript:alert(1)", "file:///etc/passwd", "https://a@b/",
                           "https://a\\@b/", "https://a/ b", "https://a#@b", "https://",
                           "https://a:1x", "https://[::1", "https://%61/", "-https://a"})
    EXPECT_FALSE(Address::Parse(text)) << text;
  EXPECT_EQ(Address::Parse("HTTPS://Shop.Example:443/Mcp/?key=1")->Canonical(),
            "https://shop.example/Mcp");
  EXPECT_EQ(Address::Parse("http://[::1]:80?a=/b")->Canonical(), "http://[::1]");
  EXPECT_FALSE(Address::Parse("http://127.0.0.1.example/")->is_loopback);
}

TEST(Challenge, OnlyTheBearersParametersCount) {
  const Challenge challenge =
      Challenge::Parse(R"(Basic realm="a, Bearer scope=x", bearer error=insufficient_scope,)"
                       R"( Scope = "b \"c d", resource_metadata="https://m", DPoP scope="e")")
          .value();
  EXPECT_EQ(challenge.scope, "b d");
  EXPECT_EQ(challenge.error, "insufficient_scope");
  EXPECT_EQ(challenge.resource_metadata, "https://m");
  EXPECT_FALSE(Challenge::Parse("Basic YQ=="));
}

TEST(Form, SurvivesEncodingAndRefusesARepeatedName) {
  EXPECT_EQ(DecodeForm(EncodeForm({{"a", "b &=+%\xC3\xA9"}}))->at("a"), "b &=+%\xC3\xA9");
  EXPECT_FALSE(DecodeForm("iss=a&iss=b"));
}

class SignInTest : public testing::Test {
 protected:
  static constexpr const char* kResource = "https://shop/.well-known/oauth-protected-resource/mcp";
  static constexpr const char* kMetadata = "https://id/.well-known/oauth-authorization-server";

  // The last member of a name counts, so a test can overrule any.
  void Change(const std::string& url, std::string_view member) {
    pages_[url].body.insert(pages_[url].body.size() - 1, Cat(",", member));
  }

  absl::StatusOr<Login> Run(std::string_view answer = "state=s&code=c") {
    asked_.clear();
    absl::StatusOr<SignIn> sign_in =
        SignIn::Prepare(Address::Parse("https://shop/mcp").value(), wishes_, last_, seen_,
                        {"id", "s", "verifier", "hash"}, web_);
    if (!sign_in.ok()) return sign_in.status();
    if (sign_in->is_for_machine()) return sign_in->FinishForMachine(0s, web_);
    const absl::StatusOr<std::string> address = sign_in->Begin("http://127.0.0.1:1/callback", web_);
    if (!address.ok()) return address.status();
    browser_ = *address;
    return sign_in->Finish(answer, 0s, web_);
  }
  std::string Failure(std::string_view answer = "state=s&code=c") {
    return std::string(Run(answer).status().message());
  }

  std::map<std::string, Response> pages_{
      {"https://shop/mcp", {401, "", R"(Bearer scope="read")"}},
      {kResource,
       {200,
        R"({"resource":"https://shop/mcp","authorization_servers":["https://id"],"scopes_supported":["all"]})"}},
      {kMetadata,
       {200,
        R"({"issuer":"https://id","authorization_endpoint":"https://id/auth","token_endpoint":"https://id/token",)"
        R"("registration_endpoint":"https://id/new","code_challenge_methods_supported":["S256"]})"}},
      {"https://id/new", {201, R"({"client_id":"fresh"})"}},
      {"https://id/token",
       {200,
        R"({"access_token":"first-access","refresh_token":"first-refresh","expires_in":3600})"}}};
  std::map<std::string, Request> asked_;
  const Web web_ = [this](const Request& request) {
    asked_[request.url] = request;
    return pages_.contains(request.url) ? pages_[request.url] : Response{404};
  };
  Wishes wishes_;
  std::optional<Login> last_;
  std::optional<Challenge> seen_;
  std::string browser_;
};

TEST_F(SignInTest, BothRequestsNameTheResource) {
  EXPECT_EQ(Run()->access_token, "first-access");
  EXPECT_THAT(browser_, HasSubstr("code_challenge=hash&code_challenge_method=S256&scope=read&"
                                  "resource=https%3A%2F%2Fshop%2Fmcp"));
  EXPECT_THAT(*asked_["https://id/token"].body,
              HasSubstr("code_verifier=verifier&resource=https%3A%2F%2Fshop%2Fmcp"));
}

TEST_F(SignInTest, EachCheckNamesTheSwitchThatWaivesOnlyIt) {
  Change(kResource, R"("resource":"https://shop/mcp-other")");
  Change(kMetadata, R"("issuer":"https://id/","code_challenge_methods_supported":["plain"])");
  EXPECT_THAT(Failure(), HasSubstr("--no-resource"));
  wishes_.waivers.no_resource = true;
  EXPECT_THAT(Failure(), HasSubstr("--any-issuer"));
  wishes_.waivers.any_issuer = true;
  EXPECT_THAT(Failure(), HasSubstr("--assume-s256"));
  wishes_.waivers.assume_s256 = true;
  EXPECT_TRUE(Run().ok());
  EXPECT_THAT(browser_ + *asked_["https://id/token"].body, Not(HasSubstr("resource")));
}

TEST_F(SignInTest, AProviderThatRefusesTheResourceIsNamedSo) {
  EXPECT_THAT(Failure("state=s&error=invalid_target"), HasSubstr("--no-resource"));
}

TEST_F(SignInTest, NothingOfAnotherIssuersAnswerIsUsedOrShown) {
  Change(kMetadata, R"("authorization_response_iss_parameter_supported":true)");
  for (const char* answer :
       {"state=s&code=c", "state=s&code=c&iss=https://id/", "state=other&code=c&iss=https://id",
        "state=s&error=call-us&iss=https://thief"}) {
    EXPECT_THAT(Failure(answer), testing::AllOf(Not(""), Not(HasSubstr("call-us"))));
    EXPECT_FALSE(asked_.contains("https://id/token"));
  }
}

TEST_F(SignInTest, ARemoteServerLeadsNeitherToPlainHttpNorToThisMachine) {
  for (const char* address :
       {"http://id/auth", "https://localhost/auth", "file:///x", "https://id/$(id) x"}) {
    Change(kMetadata, Cat(R"("authorization_endpoint":")", address, R"(")"));
    EXPECT_THAT(Failure(), HasSubstr("only a plain HTTPS address"));
  }
  pages_[kResource] = {302, "", "", "http://127.0.0.1/"};
  EXPECT_FALSE(Run().ok());
  EXPECT_FALSE(asked_.contains("http://127.0.0.1/"));
}

TEST_F(SignInTest, AnOutageIsNotTakenForAnOlderRevision) {
  pages_[kResource] = {503};
  EXPECT_THAT(Failure(), HasSubstr("503"));
  EXPECT_FALSE(asked_.contains("https://shop/register"));
}

TEST_F(SignInTest, AGivenClientAndItsScopesStayWithTheirIssuer) {
  wishes_.client = {"mine", "secret"};
  last_ = Run().value();
  wishes_ = {};
  seen_ = Challenge{"", "write", ""};
  EXPECT_EQ(Run()->client.secret, "secret");
  EXPECT_EQ(Run()->scope, "read write");
  wishes_.scope = "write";
  EXPECT_EQ(Run()->scope, "write");
  last_->issuer = "https://other";
  EXPECT_EQ(Run()->client.id, "fresh");
}

TEST_F(SignInTest, ASecretGoesToNoOtherHostThatClaimsItsIssuer) {
  wishes_.client = {"mine", "secret"};
  last_ = Run().value();
  last_->token_endpoint = "https://real/token";
  wishes_ = {};
  EXPECT_EQ(Run()->client.secret, "");
}

TEST_F(SignInTest, TheScopesAreThoseThatWereGranted) {
  wishes_.scope = "read wirte";
  EXPECT_THAT(Failure("state=s&error=invalid_scope"), HasSubstr("'read wirte', and --scope"));
  Change("https://id/token", R"("scope":"read")");
  EXPECT_EQ(Run()->scope, "read");
}

TEST_F(SignInTest, AMachineNeedsNoBrowserAndRenewsByItsSecret) {
  wishes_ = {.client = {"mine", "secret"}, .scope = {}, .waivers = {}, .is_for_machine = true};
  EXPECT_THAT(*RenewalRequest(Run().value()).body,
              HasSubstr("grant_type=client_credentials&scope=read"));
  EXPECT_EQ(browser_, "");
}

TEST_F(SignInTest, ATokenIsRenewedBeforeItIsSpent) {
  const Login login = Run().value();
  EXPECT_FALSE(login.IsDue(54min));
  EXPECT_TRUE(login.IsDue(55min));
  EXPECT_FALSE(login.IsSpent(59min));
  EXPECT_TRUE(login.IsSpent(3596s));
}

TEST_F(SignInTest, OnlyARefusalOfTheTokenEndsALogin) {
  const std::string refusal =
      R"({"error":"invalid_grant","error_description":"first-refresh is used"})";
  for (const auto& [response, verdict] : std::vector<std::pair<Response, Renewal>>{
           {{0, "timeout"}, Renewal::kPutOff},
           {{503, refusal}, Renewal::kPutOff},
           {{429, refusal}, Renewal::kPutOff},
           {{403, "<html>"}, Renewal::kPutOff},
           {{200, "<html>"}, Renewal::kPutOff},
           {{401, R"({"error":"invalid_client"})"}, Renewal::kRefused},
           {{401, R"({"message":"Invalid refresh token"})"}, Renewal::kRefused},
           {{200, R"({"access_token":"a\r\nHost: b"})"}, Renewal::kPutOff},
           {{200, R"({"access_token":"next"})"}, Renewal::kDone},
           {{400, refusal}, Renewal::kEnded}}) {
    Login login = Run().value();
    const RenewalOutcome outcome = TakeRenewal(login, response, 1h, /*was_cut_off=*/false);
    EXPECT_EQ(outcome.verdict, verdict) << response.body;
    EXPECT_EQ(login.refresh_token, verdict == Renewal::kEnded ? "" : "first-refresh");
    EXPECT_THAT(outcome.why, Not(HasSubstr("first-refresh")));
  }
}

TEST(Login, FormatOneReadsAsItWasWritten) {
  const std::string stored =
      R"({"format":1,"url":"https://shop/mcp","id":"i","issuer":"https://id","resource":"r","tokenEndpoint":"t",)"
      R"("revocationEndpoint":"v","anyIssuer":true,"noResource":false,"assumeS256":true,"client":{"id":"c","secret":"s",)"
      R"("method":"none","redirectUri":"u","given":true},"clientCredentials":false,"scope":"a b","accessToken":"x",)"
      R"("refreshToken":"y","issuedAt":1800000000000,"expiresAt":1800000001000,"ending":""})";
  EXPECT_EQ(Login::Parse(stored)->Json(), stored);
  for (size_t size = 0; size < stored.size(); ++size)
    EXPECT_FALSE(Login::Parse(stored.substr(0, size)).ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(Login::Parse(R"({"format":2})").status()));
}

}  // namespace
}  // namespace understudy::oauth
