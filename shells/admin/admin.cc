#include "shells/admin/admin.h"

#include "core/base/text.h"
#include "core/version.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {

Admin::Admin(Loop& loop, ListeningSocket socket, SessionLog& log, const std::string& name,
             Subject subject)
    : subject_(std::move(subject)),
      name_(RepairUtf8(name)),
      label_(PublishLabel(name_)),
      mailbox_(loop, log,
               [this](AdminMailbox::Request request) {
                 std::visit([this](auto& each) { Serve(std::move(each)); }, request);
               }),
      listener_(loop, std::move(socket), mailbox_) {}

Admin::~Admin() {
  // gRPC stops with the listener, and waits for its handlers: they must be let go first.
  mailbox_.Close();
  awaited_.clear();
  awaited_upgrades_.clear();
}

void Admin::OnStep(const Event&, const std::vector<Action>& actions) {
  for (const Action& action : actions) {
    if (const auto* outcome = std::get_if<action::RolloverOutcome>(&action)) Answer(*outcome);
    const auto* log = std::get_if<action::Log>(&action);
    if (log == nullptr) continue;
    const auto answer = [&](v1::UpgradeResponse::Outcome outcome) {
      AnswerUpgrades(outcome,
                     Trim(std::string_view(log->message).substr(log->message.find(':') + 1)));
    };
    if (log->occurrence == Occurrence::kUpgradeDeferred)
      answer(v1::UpgradeResponse::OUTCOME_DEFERRED);
    if (log->occurrence == Occurrence::kUpgradeRejected)
      answer(v1::UpgradeResponse::OUTCOME_REJECTED);
    if (log->occurrence == Occurrence::kUpgraded)
      AnswerUpgrades(v1::UpgradeResponse::OUTCOME_UPGRADED, {});
  }
}

void Admin::Serve(AdminMailbox::StatusRequest request) {
  request.answer.set_value(subject_.status());
}

void Admin::Serve(AdminMailbox::RolloverRequest request) {
  awaited_.emplace(Increment(last_ticket_), std::move(request.answer));
  if (!subject_.request_rollover({last_ticket_, request.force})) awaited_.erase(last_ticket_);
}

void Admin::Serve(AdminMailbox::UpgradeRequest request) {
  awaited_upgrades_.push_back(std::move(request.answer));
  const absl::StatusOr<bool> is_current = HaveSameBytes(kRunningProgram, InstalledPath());
  if (!is_current.ok())
    return AnswerUpgrades(v1::UpgradeResponse::OUTCOME_REJECTED,
                          std::string(is_current.status().message()));
  *is_current ? AnswerUpgrades(v1::UpgradeResponse::OUTCOME_CURRENT, {})
              : subject_.request_upgrade();
}

void Admin::AnswerUpgrades(v1::UpgradeResponse::Outcome outcome, std::string_view reason) {
  v1::UpgradeResponse response;
  response.set_outcome(outcome);
  response.set_reason(RepairUtf8(reason));
  response.set_name(name_);
  response.set_pid(getpid());
  response.set_product_version(std::string(kProductVersion));
  for (auto& answer : std::exchange(awaited_upgrades_, {})) answer.set_value(response);
}

void Admin::Answer(const action::RolloverOutcome& outcome) {
  auto awaited = awaited_.extract(outcome.ticket);
  if (awaited.empty()) return;
  v1::RolloverResponse response;
  switch (outcome.verdict) {
    case action::RolloverOutcome::Verdict::kActivated:
      response.set_outcome(v1::RolloverResponse::OUTCOME_ACTIVATED);
      break;
    case action::RolloverOutcome::Verdict::kRejected:
      response.set_outcome(v1::RolloverResponse::OUTCOME_REJECTED);
      response.set_reason(RepairUtf8(outcome.detail));
      break;
    case action::RolloverOutcome::Verdict::kDeferred:
      response.set_outcome(v1::RolloverResponse::OUTCOME_DEFERRED);
      response.set_blocker(RepairUtf8(outcome.detail));
      break;
  }
  response.set_generation(outcome.generation);
  response.set_name(name_);
  response.set_pid(getpid());
  response.set_last_event(mailbox_.events().end() - 1);
  awaited.mapped().set_value(std::move(response));
}

}  // namespace understudy
