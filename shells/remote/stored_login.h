// A session's view of the login that all instances share. It follows the file, and has the token
// renewed when that is due.
//
// The renewal runs in a process of its own. A provider may take its old token back as it grants the
// new one, and a client may kill us at any moment.

#pragma once

#include <optional>
#include <string>

#include "core/link/transport.h"
#include "proto/hand_over.pb.h"
#include "shells/platform/detached.h"
#include "shells/platform/loop.h"
#include "shells/remote/login_file.h"

namespace understudy {

// Asks `understudy login URL` to renew the login, unless it has another token by now than the one
// that was issued at this time.
inline constexpr const char* kRenewalVariable = "UNDERSTUDY_RENEW";
// The exit status of that, if waiting may help.
inline constexpr int kExitPutOff = 75;

class StoredLogin {
 public:
  // `url` is the server's canonical one.
  StoredLogin(Loop& loop, std::string url, LoginFile file);

  // Before each request.
  void Prepare();
  // The server has refused this token. Returns whether another may be had.
  bool OnRefused(const std::string& token, bool was_renewed_for_it);
  // Call before the loop waits.
  void Flush();

  const std::string& url() const { return url_; }
  // Empty if there is no login.
  std::string token() const { return login_ ? login_->access_token : ""; }
  // Requests are to wait.
  bool fetching() const { return renewal_ && !renewal_->is_overdue && !IsUsable(); }
  // Why no request can be made just now.
  std::optional<link::Ended> failure() const;
  // The same for two instances only if all that they were told came under the same login.
  const std::string& identity() const { return identity_; }
  bool has_changed() const { return identity_.find(',') != std::string::npos; }

  // The server wants what only a sign-in can give. Returns what is wrong, and watches for one.
  std::string AwaitSignIn(const oauth::Challenge& challenge);
  bool TakeSignIn() { return std::exchange(has_signed_in_, false); }

  bool is_renewing() const { return renewal_.has_value(); }
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver& hand_over);

 private:
  struct Renewal {
    Renewal(Loop& loop, Detached started);

    Detached process;
    Readiness output;
    Timer patience;
    bool is_overdue = false;
    std::string said;
  };

  void Reload();
  bool CanRenew() const { return login_ && login_->can_renew() && !is_refused_; }
  bool IsUsable() const;
  void OnRenewalEnded();

  Loop& loop_;
  const std::string url_;
  const LoginFile file_;
  std::string stamp_;
  std::optional<oauth::Login> login_;
  std::string identity_;
  std::string refused_token_;

  std::optional<Renewal> renewal_;
  Instant next_renewal_{};
  std::string trouble_;      // With the file, or the last renewal.
  bool is_refused_ = false;  // Waiting will not mend that.

  bool awaits_sign_in_ = false;
  bool has_signed_in_ = false;
  Timer next_look_;
};

}  // namespace understudy
