#include "shells/login/browser.h"

#include <unistd.h>

#include <array>
#include <csignal>

#include "core/base/text.h"
#include "shells/platform/detached.h"
#include "shells/platform/environment.h"
#include "shells/remote/http_client.h"
#include "shells/remote/login_file.h"
#include "shells/serve/http_server.h"

namespace understudy {
namespace {

constexpr Duration kLongestSignIn = 10min;
constexpr size_t kLongestPaste = size_t{64} * 1024;

// $BROWSER is a list of commands between colons, in which %s may stand for the address.
void OpenBrowser(const std::string& address) {
  const std::string commands = OwnVariable("BROWSER", "xdg-open:wslview");
  for (const std::string_view command : Split(commands, ':')) {
    std::vector<std::string> words;
    const bool is_one_path = access(std::string(command).c_str(), X_OK) == 0;
    for (const std::string_view word : is_one_path ? std::vector{command} : Split(command, ' ')) {
      if (!word.empty()) words.emplace_back(word == "%s" ? address : word);
    }
    if (words.empty()) continue;
    if (std::ranges::count(words, address) == 0) words.push_back(address);
    if (StartDetached(words[0], words, {}, /*reads_errors=*/false).ok()) return;
  }
}

class Callback final : public HttpServer::Handler {
 public:
  Callback(Descriptor listener, const oauth::SignIn& sign_in, const SayToUser& say,
           const KeepLogin& keep)
      : sign_in_(sign_in),
        say_(say),
        keep_(keep),
        server_(loop_, std::move(listener), Kibibytes(64), Mebibytes(1), *this) {}

  absl::Status Await() {
    paste_.Wait(Readiness::For::kReading);
    limit_.Set(loop_.Now() + kLongestSignIn);
    loop_.Run();
    return outcome_.value_or(
        absl::DeadlineExceededError(Cat("nobody signed in within ", Spell(kLongestSignIn))));
  }

 private:
  Admission Admit(const ServedRequest& head, bool) override {
    if (outcome_ || head.method != "GET" || !sign_in_.IsAnsweredBy(head.query))
      return {Page(400, "This is not the answer that understudy is waiting for.")};
    outcome_ = Finish(head.query);
    return {outcome_->ok() ? Page(200, "You are signed in, and can close this page.")
                           : Page(400, "The sign-in has failed. The terminal says why.")};
  }
  void OnRefused(int, std::string_view) override {}
  ByteCount retained() const override { return {}; }
  void OnRequest(ExchangeId, ServedRequest) override {}
  void OnSlow(ExchangeId, bool) override {}
  void OnHangUp(ExchangeId) override {}

  static HttpResponse Page(int status, std::string text) {
    return {status, SharedText(std::move(text)), {{"Cache-Control", "no-store"}}, "text/plain"};
  }

  void ReadPaste() {
    std::array<char, 4096> bytes{};
    const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
    if (count <= 0 || pasted_.size() > kLongestPaste) paste_.Wait(Readiness::For::kNothing);
    count > 0 ? pasted_.append(bytes.data(), count) : pasted_.append("\n");
    for (size_t end = 0; !outcome_ && (end = pasted_.find('\n')) != std::string::npos;
         pasted_.erase(0, end + 1)) {
      std::string_view query = std::string_view(pasted_).substr(0, end);
      query.remove_prefix(query.find('?') + 1);
      query = Trim(query.substr(0, query.find_first_of("#'\"")));
      if (sign_in_.IsAnsweredBy(query)) {
        outcome_ = Finish(query);
      } else if (!query.empty()) {
        say_("That is not the address at which this sign-in ended. Paste all of it.\n");
      }
    }
  }

  absl::Status Finish(std::string_view query) const {
    const absl::StatusOr<oauth::Login> login = sign_in_.Finish(query, WallClock(), AskTheWeb);
    return login.ok() ? keep_(*login) : login.status();
  }

  const oauth::SignIn& sign_in_;
  const SayToUser& say_;
  const KeepLogin& keep_;
  std::optional<absl::Status> outcome_;
  std::string pasted_;

  Loop loop_;
  HttpServer server_;
  Readiness paste_{loop_, STDIN_FILENO, [this] { ReadPaste(); }};
  Timer limit_{loop_, [this] { loop_.Stop(); }};
  BeforeWaiting before_waiting_{loop_, [this] {
                                  while (server_.Flush()) continue;
                                  if (outcome_) loop_.Stop();
                                }};
};

}  // namespace

absl::Status SignInWithBrowser(oauth::SignIn& sign_in, const SayToUser& say,
                               const KeepLogin& keep) {
  std::string redirect_uri = sign_in.fixed_redirect_uri();
  std::string place = "127.0.0.1:0";
  if (!redirect_uri.empty()) {
    const std::optional<oauth::Address> fixed = oauth::Address::Parse(redirect_uri);
    if (!fixed || fixed->is_secure || !fixed->is_loopback)
      return absl::InvalidArgumentError(
          "--redirect-uri: expected an address such as http://localhost:8123/callback");
    place = fixed->origin.substr(std::string_view("http://").size());
    if (place.starts_with("localhost"))
      place.replace(0, std::string_view("localhost").size(), "127.0.0.1");
  }
  absl::StatusOr<Listener> listener = Listener::At(place);
  if (!listener.ok()) return listener.status();
  if (redirect_uri.empty()) redirect_uri = Cat("http://", listener->address, "/callback");
  const absl::StatusOr<std::string> address = sign_in.Begin(redirect_uri, AskTheWeb);
  if (!address.ok()) return address.status();

  say(Cat("Sign in at this address, if no browser opens by itself:\n\n  ", *address,
          "\n\nA browser on another machine will end at a page that does not load. Paste that "
          "page's address here.\n"));
  OpenBrowser(*address);
  std::signal(SIGTTIN, SIG_IGN);  // In a shell's background, reading would stop us.
  return Callback(std::move(listener->socket), sign_in, say, keep).Await();
}

}  // namespace understudy
