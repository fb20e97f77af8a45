// What a remote server is shown: the headers of --header, those that --header-command prints, and
// the token of a stored login, unless one of those authorises already.

#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/link/transport.h"
#include "shells/platform/loop.h"
#include "shells/process/reaper.h"
#include "shells/process/shell_command.h"
#include "shells/remote/endpoint.h"
#include "shells/remote/stored_login.h"
#include "shells/secrets/secrets.h"
#include "shells/supervisor/bequest.h"

namespace understudy {

class Credentials {
 public:
  // Which of them a request was sent with.
  struct Edition {
    uint64_t runs = 0;  // Of the command.
    std::string token;
  };

  Credentials(Loop& loop, const Reaper& reaper, const Endpoint& endpoint);

  // Before each request: gets those that are lacking, or about to run out.
  void Prepare();
  // Before a request that was refused with `stale`.
  void Renew(const Edition& stale);
  // After a 401. Returns whether others may be had.
  bool OnRefused(const Edition& sent, bool was_renewed_for_it);
  // If a sign-in would mend this refusal, watches for one, and returns what the user must do.
  std::string AwaitSignIn(int status, const std::string& challenge);
  // Call before the loop waits.
  void Flush();

  bool has_child() const { return command_ || (login_ && login_->is_renewing()); }
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver& hand_over);

  // Requests are to wait.
  bool fetching() const { return command_ || (UsesLogin() && login_->fetching()); }
  // Why no request can be made, if none can.
  std::optional<link::Ended> failure() const;
  Edition edition() const { return {runs_, UsesLogin() ? login_->token() : ""}; }
  std::vector<Header> Headers();
  // Whom the server takes us for, as NAME=VALUE. Empty while that is not known.
  std::optional<std::vector<std::string>> Identity();
  bool has_new_login() const { return UsesLogin() && login_->has_changed(); }
  // Whether the user has signed in since the last time.
  bool TakeSignIn() { return login_ && login_->TakeSignIn(); }

  std::string Mask(std::string_view text) const { return secrets_.Mask(text); }
  std::string MaskJson(std::string_view json) const {
    return secrets_.MaskJson(json, Secrets::Strings::kWithAKnownValue);
  }
  // A login's tokens are nobody's to see, not even in a result. Empty if `text` holds none.
  std::optional<std::string> WithoutTokens(std::string_view text) const;

 private:
  std::vector<Header> UsersHeaders() const;
  bool UsesLogin() const;
  void RunCommand();
  void Conclude(std::optional<std::string> failure);

  Loop& loop_;
  const Reaper& reaper_;
  const Endpoint& endpoint_;
  Secrets secrets_;

  std::vector<Header> fetched_;
  std::string output_;
  std::optional<link::Ended> failure_;
  uint64_t runs_ = 0;
  std::optional<ShellCommand> command_;
  bool timed_out_ = false;
  Timer limit_;
  SignalWatch child_signal_;  // It only wakes the loop.

  std::optional<StoredLogin> login_;
  std::deque<std::string> recent_tokens_;
};

}  // namespace understudy
