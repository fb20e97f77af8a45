#include "shells/remote/stored_login.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "core/base/text.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr Duration kLookForSignIn = 250ms;
constexpr Duration kPauseAfterTrouble = 1s;
constexpr Duration kPatienceForRenewal = 10s;

}  // namespace

StoredLogin::Renewal::Renewal(Loop& loop, Detached started)
    : process(std::move(started)),
      output(loop, process.errors.get(), [] {}),
      patience(loop, [this] { is_overdue = true; }) {
  output.Wait(Readiness::For::kReading);
  patience.Set(loop.Now() + kPatienceForRenewal);
}

StoredLogin::StoredLogin(Loop& loop, std::string url, LoginFile file)
    : loop_(loop), url_(std::move(url)), file_(std::move(file)), next_look_(loop, [this] {
        Reload();
        if (awaits_sign_in_) next_look_.Set(loop_.Now() + kLookForSignIn);
      }) {
  Reload();
  has_signed_in_ = false;
}

void StoredLogin::Reload() {
  if (const std::string stamp = file_.Stamp(); std::exchange(stamp_, stamp) == stamp) return;
  absl::StatusOr<oauth::Login> read = file_.Read();
  trouble_ =
      read.ok() || absl::IsNotFound(read.status()) ? "" : std::string(read.status().message());
  is_refused_ = false;
  next_renewal_ = {};
  const std::string last_id = login_ ? login_->id : "";
  login_.reset();
  if (read.ok() && read->url == url_) login_ = *std::move(read);
  const std::string id = login_ ? login_->id : "";
  if (id == last_id || id.empty()) return;
  identity_ += identity_.empty() ? id : "," + id;
  has_signed_in_ = true;
  awaits_sign_in_ = false;
}

void StoredLogin::Bequeath(v1::HandOver& hand_over) const {
  hand_over.set_logins(identity_);
  hand_over.set_awaits_sign_in(awaits_sign_in_);
}

void StoredLogin::TakeOver(const v1::HandOver& hand_over) {
  const std::string found = std::exchange(identity_, hand_over.logins());
  has_signed_in_ = !identity_.ends_with(found);
  if (has_signed_in_) identity_ += identity_.empty() ? found : "," + found;
  awaits_sign_in_ = hand_over.awaits_sign_in() && !has_signed_in_;
  if (awaits_sign_in_) next_look_.Set(loop_.Now() + kLookForSignIn);
}

bool StoredLogin::IsUsable() const {
  return login_ && token() != refused_token_ && !login_->IsSpent(WallClock());
}

void StoredLogin::Prepare() {
  Reload();
  if (!CanRenew() || renewal_ || loop_.Now() < next_renewal_ ||
      (IsUsable() && !login_->IsDue(WallClock())))
    return;
  absl::StatusOr<Detached> started =
      StartDetached(kRunningProgram, {"understudy", "login", url_},
                    {Cat(kRenewalVariable, "=", login_->issued_at.count())}, /*reads_errors=*/true);
  trouble_ = std::string(started.status().message());
  if (started.ok()) renewal_.emplace(loop_, *std::move(started));
}

bool StoredLogin::OnRefused(const std::string& token, bool was_renewed_for_it) {
  Reload();
  if (token != this->token()) return !this->token().empty();
  // A server that refuses a brand-new token will refuse the next one too.
  if (!CanRenew() || (was_renewed_for_it && !login_->IsDue(WallClock()))) return false;
  refused_token_ = token;
  return true;
}

void StoredLogin::Flush() {
  if (!renewal_) return;
  std::array<char, 1024> words{};
  const ssize_t count = read(renewal_->process.errors.get(), words.data(), words.size());
  if (count > 0) renewal_->said.append(words.data(), count);
  if (count == 0) OnRenewalEnded();
}

void StoredLogin::OnRenewalEnded() {
  int status = 0;
  waitpid(renewal_->process.pid, &status, 0);
  const std::string said(Trim(renewal_->said));
  renewal_.reset();
  const std::string stamp = stamp_;
  Reload();
  if (stamp != stamp_ || status == 0) {
    refused_token_.clear();  // A provider may give the same token again.
    return;
  }
  trouble_ = said.empty() ? "the renewal was killed" : said;
  is_refused_ = WIFEXITED(status) && WEXITSTATUS(status) != kExitPutOff;
  next_renewal_ = loop_.Now() + kPauseAfterTrouble;
}

std::optional<link::Ended> StoredLogin::failure() const {
  const bool is_late = renewal_ && renewal_->is_overdue;
  if (!CanRenew() || IsUsable() || (!is_late && (renewal_ || trouble_.empty())))
    return std::nullopt;
  return link::Ended{link::Ended::How::kUnreachable,
                     Cat("was not asked, because its login cannot be renewed just now: ",
                         is_late ? "the provider is slow to answer" : trouble_)};
}

std::string StoredLogin::AwaitSignIn(const oauth::Challenge& challenge) {
  file_.NoteChallenge(challenge);
  awaits_sign_in_ = true;
  next_look_.Set(loop_.Now() + kLookForSignIn);
  // The next call may try again: the provider may have been set right meanwhile.
  const std::string trouble = std::exchange(is_refused_, false) || !login_ ? trouble_ : "";
  if (!trouble.empty()) return Cat("the login is of no use (", trouble, ")");
  const std::string scopes =
      challenge.scope.empty() ? "" : Cat(" (", Abridge(challenge.scope, 300), ")");
  if (!login_) return "it needs a sign-in" + scopes;
  if (login_->has_ended()) return Cat("the login has ended (", login_->ending, ")");
  return challenge.error == "insufficient_scope" ? "it needs more scopes" + scopes
                                                 : "it no longer takes the login";
}

}  // namespace understudy
