#include "shells/login/renewal.h"

#include "shells/remote/http_client.h"

namespace understudy {

oauth::RenewalOutcome RenewLogin(const LoginFile& file, oauth::WallTime stale) {
  using oauth::Renewal;
  const auto put_off = [](const absl::Status& status) {
    return oauth::RenewalOutcome{Renewal::kPutOff, std::string(status.message())};
  };
  const absl::StatusOr<LoginFile::Lock> lock = file.TakeLock();
  if (!lock.ok()) return put_off(lock.status());
  absl::StatusOr<oauth::Login> login = file.Read();
  if (!login.ok()) return put_off(login.status());
  if (login->issued_at != stale || !login->can_renew()) return {Renewal::kDone};

  const bool was_cut_off = lock->IsMarked();
  if (const absl::Status marked = lock->Mark(); !marked.ok()) {
    if (!was_cut_off) lock->Unmark();
    return put_off(marked);
  }
  const oauth::WallTime asked_at = WallClock();
  const oauth::Response response = AskTheWeb(oauth::RenewalRequest(*login));
  oauth::RenewalOutcome outcome = oauth::TakeRenewal(*login, response, asked_at, was_cut_off);
  if (outcome.verdict == Renewal::kDone || outcome.verdict == Renewal::kEnded) {
    if (const absl::Status stored = lock->Store(*login); !stored.ok()) return put_off(stored);
  } else if (!was_cut_off && (response.status != 0 || !response.may_be_read)) {
    lock->Unmark();
  }
  return outcome;
}

}  // namespace understudy
