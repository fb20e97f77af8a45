#include "shells/remote/credentials.h"

#include <algorithm>
#include <csignal>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy {
namespace {

constexpr Duration kLongestFetch = 30s;
constexpr size_t kMostHeaderText = size_t{64} * 1024;
constexpr size_t kShortestKey = 8;
constexpr size_t kMostRecentTokens = 4;

// Its longest run of letters and digits. Writers of JSON escape other bytes as they please.
std::string_view PlainestPartOf(std::string_view token) {
  std::string_view longest;
  while (!token.empty()) {
    const size_t run = std::ranges::find_if_not(token, IsLetterOrDigit) - token.begin();
    if (run > longest.size()) longest = token.substr(0, run);
    token.remove_prefix(std::min(run + 1, token.size()));
  }
  return longest;
}

}  // namespace

Credentials::Credentials(Loop& loop, const Reaper& reaper, const Endpoint& endpoint)
    : loop_(loop),
      reaper_(reaper),
      endpoint_(endpoint),
      secrets_({endpoint.url.text}, {}),
      limit_(loop, [this] { timed_out_ = true; }),
      child_signal_(loop, SIGCHLD, [] {}) {
  for (const Header& header : endpoint_.headers) secrets_.Learn(header.value);
  if (const std::optional<oauth::Address> server = oauth::Address::Parse(endpoint_.url.text);
      server && oauth::MayLeadTo(*server, *server)) {
    if (absl::StatusOr<LoginFile> file = LoginFile::Of(*server); file.ok())
      login_.emplace(loop, server->Canonical(), *std::move(file));
  }
  // An error page may quote the path or the query.
  const std::string& url = endpoint_.url.text;
  const size_t path = std::min(url.find_first_of("/?", url.find("://") + 3), url.size());
  const std::vector<std::string> parts = absl::StrSplit(url.substr(path), absl::ByAnyChar("/?&="));
  for (const std::string& part : parts) {
    if (part.size() >= kShortestKey) secrets_.Learn(part);
  }
}

void Credentials::Prepare() {
  if (runs_ == 0 || failure_) RunCommand();
  if (UsesLogin() && !command_) login_->Prepare();
}

void Credentials::Renew(const Edition& stale) {
  if (runs_ == stale.runs) RunCommand();
  if (UsesLogin()) login_->Prepare();
}

bool Credentials::OnRefused(const Edition& sent, bool was_renewed_for_it) {
  return (UsesLogin() && login_->OnRefused(sent.token, was_renewed_for_it)) ||
         (!endpoint_.header_command.empty() && !was_renewed_for_it);
}

std::string Credentials::AwaitSignIn(int status, const std::string& challenge) {
  const std::optional<oauth::Challenge> bearer = oauth::Challenge::Parse(challenge);
  // With headers of the user's, a bare 401 is more likely to be about those.
  const bool wants_token = status == 401
                               ? bearer || (challenge.empty() && UsersHeaders().empty())
                               : status == 403 && bearer && bearer->error == "insufficient_scope";
  if (!wants_token || !UsesLogin()) return {};
  // The address of a server with OAuth is public. Another's may hold a key.
  const bool has_oauth =
      (bearer && !bearer->resource_metadata.empty()) || !login_->identity().empty();
  std::string url = has_oauth ? login_->url() : Mask(login_->url());
  if (url.find_first_of("!$&'()*;[]{}|") != std::string::npos)
    url = Cat("'", absl::StrReplaceAll(url, {{"'", R"('\'')"}}), "'");
  return Cat(login_->AwaitSignIn(bearer.value_or(oauth::Challenge())),
             has_oauth ? "; " : "; give it an API key with --header, or ", "run `understudy login ",
             url, "` in a terminal");
}

void Credentials::Bequeath(v1::HandOver& hand_over) const {
  for (const Header& header : fetched_)
    hand_over.add_fetched_headers(header.name + ": " + header.value);
  if (login_) login_->Bequeath(hand_over);
}

void Credentials::TakeOver(const v1::HandOver& hand_over) {
  for (const std::string& line : hand_over.fetched_headers()) output_ += line + "\n";
  if (!output_.empty()) Conclude(std::nullopt);
  if (login_) login_->TakeOver(hand_over);
}

bool Credentials::UsesLogin() const {
  const auto authorises = [](const Header& header) {
    return Lower(header.name) == "authorization";
  };
  return login_ && std::ranges::none_of(endpoint_.headers, authorises) &&
         std::ranges::none_of(fetched_, authorises);
}

std::optional<link::Ended> Credentials::failure() const {
  return failure_ || !UsesLogin() ? failure_ : login_->failure();
}

std::optional<std::vector<std::string>> Credentials::Identity() {
  if (runs_ == 0) RunCommand();
  if (command_) return std::nullopt;
  std::vector<std::string> words;
  for (const Header& header : UsersHeaders()) words.push_back(header.name + "=" + header.value);
  if (UsesLogin() && !login_->identity().empty()) words.push_back("login=" + login_->identity());
  return words;
}

std::optional<std::string> Credentials::WithoutTokens(std::string_view text) const {
  std::optional<std::string> masked;
  for (const std::string& token : recent_tokens_) {
    if (text.find(PlainestPartOf(token)) == std::string_view::npos) continue;
    Secrets secret({}, {});
    secret.Learn(token);
    masked = secret.MaskJson(
        absl::StrReplaceAll(masked.value_or(std::string(text)), {{token, std::string(kMask)}}),
        Secrets::Strings::kWithAKnownValue);
  }
  return masked;
}

void Credentials::RunCommand() {
  if (endpoint_.header_command.empty() || command_) return;
  // What it says on stderr may hold a secret that we do not know yet.
  const Program program{{"/bin/sh", "-c", "exec 2>/dev/null; " + endpoint_.header_command},
                        ChildEnvironment({})};
  absl::StatusOr<Child> child = Child::Spawn(program, reaper_, ChildRole::kBuild);
  if (!child.ok()) return Conclude("could not start");
  command_.emplace(loop_, *std::move(child), secrets_,
                   [this](std::string_view lines, std::string_view) {
                     if (output_.size() <= kMostHeaderText) output_ += lines;
                   });
  limit_.Set(loop_.Now() + kLongestFetch);
}

void Credentials::Flush() {
  if (login_) login_->Flush();
  if (!command_) return;
  if (timed_out_) return Conclude(Cat("took over ", Spell(kLongestFetch)));
  if (const std::optional<ShellCommand::Outcome> outcome = command_->FindOutcome())
    Conclude(outcome->failure);
}

void Credentials::Conclude(std::optional<std::string> failure) {
  command_.reset();
  limit_.Set(std::nullopt);
  timed_out_ = false;
  ++runs_;
  fetched_.clear();
  const std::string output = std::exchange(output_, {});
  if (output.size() > kMostHeaderText) failure = "printed over 64KiB";
  for (const std::string_view line : Lines(output)) {
    if (failure || Trim(line).empty()) continue;
    const absl::StatusOr<Header> header = ParseHeader(line);
    if (header.ok()) {
      secrets_.Learn(fetched_.emplace_back(*header).value);
    } else {
      failure = Cat("printed a bad line (", std::string(header.status().message()), ")");
    }
  }
  if (!failure && fetched_.empty()) failure = "printed no header";
  failure_.reset();
  if (failure)
    failure_ = {link::Ended::How::kImpossible,
                Cat("was not asked, because --header-command ", *failure),
                "run that by hand to see why"};
}

std::vector<Header> Credentials::Headers() {
  std::vector<Header> headers = UsersHeaders();
  const std::string token = edition().token;
  if (token.empty()) return headers;
  if (token.size() >= kShortestKey && !IsAmong(token, recent_tokens_))
    recent_tokens_.push_back(token);
  if (recent_tokens_.size() > kMostRecentTokens) recent_tokens_.pop_front();
  headers.push_back({"Authorization", "Bearer " + token});
  return headers;
}

std::vector<Header> Credentials::UsersHeaders() const {
  std::vector<Header> headers = endpoint_.headers;
  for (const Header& fresh : fetched_)
    std::erase_if(headers,
                  [&](const Header& fixed) { return Lower(fixed.name) == Lower(fresh.name); });
  headers.insert(headers.end(), fetched_.begin(), fetched_.end());
  return headers;
}

}  // namespace understudy
