// `login` and `logout`.

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/cli/commands.h"
#include "shells/cli/table.h"
#include "shells/login/browser.h"
#include "shells/platform/environment.h"
#include "shells/platform/files.h"
#include "shells/remote/http_client.h"
#include "shells/remote/libcurl.h"
#include "shells/remote/stored_login.h"

namespace understudy {
namespace {

struct LoginTarget {
  oauth::Address server;
  LoginFile file;
};

absl::StatusOr<LoginTarget> FindLoginTarget(const std::string& url) {
  std::optional<oauth::Address> server = oauth::Address::Parse(Trim(url));
  if (!server)
    return absl::InvalidArgumentError("expected the server's URL, such as https://example.com/mcp");
  absl::StatusOr<LoginFile> file = LoginFile::Of(*server);
  if (!file.ok()) return file.status();
  if (absl::Status loaded = LoadLibcurl(); !loaded.ok()) return loaded;
  return LoginTarget{*std::move(server), *std::move(file)};
}

std::string StateOfLogin(const oauth::Login& login) {
  if (login.has_ended()) return "ended";
  return !login.can_renew() && login.IsSpent(WallClock()) ? "expired" : "signed in";
}

int ListLogins(bool as_json) {
  int exit_status = kExitDone;
  std::vector<oauth::Login> logins;
  for (const LoginFile& file : LoginFile::All()) {
    absl::StatusOr<oauth::Login> login = file.Read();
    if (login.ok()) {
      logins.push_back(*std::move(login));
    } else {
      exit_status = Complain(kExitFailed, login.status());
    }
  }
  std::ranges::sort(logins, {}, &oauth::Login::url);
  Table table({"URL", "STATE", "ISSUER", "SCOPES"});
  std::vector<std::string> objects;
  for (const oauth::Login& login : logins) {
    table.Add({login.url, StateOfLogin(login), login.issuer,
               login.has_ended() ? "(" + login.ending + ")" : login.scope});
    objects.push_back(JsonObject()
                          .Text("url", login.url)
                          .Text("state", StateOfLogin(login))
                          .Text("issuer", login.issuer)
                          .Text("scope", login.scope)
                          .Text("ending", login.ending)
                          .Build());
  }
  if (as_json) {
    Print(JsonObject().Json("logins", JsonArray(objects)).Build() + "\n");
  } else {
    Print(logins.empty() ? "No logins. To sign in: understudy login URL\n" : table.Render());
  }
  return exit_status;
}

// A session has asked for it, and quotes what it prints.
int RenewForSession(const LoginFile& file, const char* issued_at) {
  const oauth::RenewalOutcome outcome = file.Renew(oauth::WallTime(std::atoll(issued_at)));
  std::fputs(outcome.why.c_str(), stderr);
  if (outcome.verdict == oauth::Renewal::kPutOff) return kExitPutOff;
  return outcome.verdict == oauth::Renewal::kDone ? kExitDone : kExitFailed;
}

oauth::Wishes ReadWishes(const Arguments& arguments, const std::optional<oauth::Login>& last) {
  const oauth::Waivers earlier = last ? last->waivers : oauth::Waivers();
  oauth::Wishes wishes{.client = {.id = arguments.Value("client-id"),
                                  .secret = OwnVariable("UNDERSTUDY_CLIENT_SECRET"),
                                  .redirect_uri = arguments.Value("redirect-uri")},
                       .scope = {},
                       .waivers = {earlier.any_issuer || arguments.Has("any-issuer"),
                                   earlier.no_resource || arguments.Has("no-resource"),
                                   earlier.assume_s256 || arguments.Has("assume-s256")},
                       .is_for_machine = arguments.Has("client-credentials")};
  unsetenv("UNDERSTUDY_CLIENT_SECRET");  // Or the browser would have it.
  if (arguments.Has("port"))
    wishes.client.redirect_uri = Cat("http://127.0.0.1:", arguments.Value("port"), "/callback");
  for (const std::string& scopes : arguments.Values("scope"))
    wishes.scope = oauth::JoinScopes(wishes.scope, scopes);
  return wishes;
}

oauth::Chance DrawChance() {
  const std::string verifier = RandomText(32);
  return {RandomText(12), RandomText(16), verifier, absl::WebSafeBase64Escape(Sha256Of(verifier))};
}

int RunLogin(const Arguments& arguments) {
  if (arguments.operands.empty()) return ListLogins(arguments.Has("json"));
  const absl::StatusOr<LoginTarget> target = FindLoginTarget(arguments.operands[0]);
  if (!target.ok()) return ComplainByKind(target.status());
  const LoginFile& file = target->file;
  if (const char* issued_at = std::getenv(kRenewalVariable))
    return RenewForSession(file, issued_at);
  if (const int port = std::atoi(arguments.Value("port").c_str());
      arguments.Has("port") && (arguments.Has("redirect-uri") || port <= 0 || port > UINT16_MAX))
    return Complain(kExitUsage,
                    "--port takes a number from 1 to 65535, and no --redirect-uri beside it");

  const absl::StatusOr<oauth::Login> stored = file.Read();
  if (absl::IsFailedPrecondition(stored.status())) return Complain(kExitFailed, stored.status());
  const std::optional<oauth::Login> last = stored.ok() ? std::optional(*stored) : std::nullopt;
  absl::StatusOr<oauth::SignIn> sign_in =
      oauth::SignIn::Prepare(target->server, ReadWishes(arguments, last), last,
                             file.SeenChallenge(), DrawChance(), AskTheWeb);
  if (!sign_in.ok()) return ComplainByKind(sign_in.status());

  const auto keep = [&](const oauth::Login& login) {
    const absl::StatusOr<LoginFile::Lock> lock = file.TakeLock();
    absl::Status status = lock.ok() ? lock->Store(login) : lock.status();
    if (!status.ok()) return status;
    file.ForgetChallenge();
    Print(Printable(
              Cat("Signed in to ", login.url, login.scope.empty() ? "" : " for: ", login.scope)) +
          "\n");
    if (!login.can_renew() && login.expires_at)
      Print(
          "The provider gave no refresh token, so you must sign in again when this one runs "
          "out.\n");
    return status;
  };
  if (!sign_in->is_for_machine()) return Conclude(SignInWithBrowser(*sign_in, Print, keep));
  const absl::StatusOr<oauth::Login> login = sign_in->FinishForMachine(WallClock(), AskTheWeb);
  return Conclude(login.ok() ? keep(*login) : login.status());
}

int RunLogout(const Arguments& arguments) {
  const absl::StatusOr<LoginTarget> target = FindLoginTarget(arguments.operands[0]);
  if (!target.ok()) return ComplainByKind(target.status());
  if (absl::IsNotFound(target->file.Read().status()))
    return Complain(kExitFailed, "there is no login for that URL; `understudy login` lists them");
  const absl::StatusOr<LoginFile::Lock> lock = target->file.TakeLock();
  if (!lock.ok()) return Complain(kExitFailed, lock.status());
  const absl::StatusOr<oauth::Login> login = target->file.Read();
  if (const absl::Status removed = lock->Remove(); !removed.ok())
    return Complain(kExitFailed, removed);
  target->file.ForgetChallenge();
  const std::optional<std::string> unrevoked =
      login.ok() ? oauth::Revoke(*login, AskTheWeb) : std::string(login.status().message());
  Print(Printable(Cat("Signed out of ", target->server.Canonical())) + "\n");
  if (unrevoked)
    Complain(kExitDone, Cat("its tokens are forgotten, but not revoked: ", *unrevoked));
  return kExitDone;
}

}  // namespace

Command LoginCommand() {
  constexpr std::string_view kOwnClient = "Where there is no open registration";
  constexpr std::string_view kWaiving = "Waiving one check, for this login";
  return {
      .name = "login",
      .usage = "[URL [OPTIONS] | --json]",
      .summary = "Sign in to a remote server; alone, list the logins",
      .options =
          {kJsonOption,
           {"scope", "SCOPES", "Ask for these, and not for those that the server names"},
           {"client-id", "ID",
            "Or a metadata document's URL; a secret goes in UNDERSTUDY_CLIENT_SECRET", kOwnClient},
           {"port", "PORT", "Come back to http://127.0.0.1:PORT/callback", kOwnClient},
           {"redirect-uri", "URL", "Come back to this address on loopback", kOwnClient},
           {"client-credentials", "", "Sign in as the client itself, with no browser", kOwnClient},
           {"any-issuer", "", "The provider calls itself by another name", kWaiving},
           {"no-resource", "", "Do not tell the provider which server the token is for", kWaiving},
           {"assume-s256", "", "The provider has PKCE, though it does not say so", kWaiving}},
      .most_operands = 1,
      .run = RunLogin};
}

Command LogoutCommand() {
  return {.name = "logout",
          .usage = "URL",
          .summary = "Revoke and forget a login",
          .least_operands = 1,
          .most_operands = 1,
          .run = RunLogout};
}

}  // namespace understudy
