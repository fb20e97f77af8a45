#include "core/workers/process.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/variants.h"

namespace understudy {
namespace {

constexpr int kSigkill = 9;

// Even with no grace, the kernel needs a moment to end a killed process.
constexpr Duration kShortestWaitForDeath = 100ms;
constexpr Duration kLongestWaitForDeath = 2s;

// Only the numbers that are the same on every Unix.
std::string SignalName(int signal) {
  constexpr std::array<std::string_view, 16> kNames{"",     "HUP",  "INT",  "QUIT", "ILL", "TRAP",
                                                    "ABRT", "",     "FPE",  "KILL", "",    "SEGV",
                                                    "",     "PIPE", "ALRM", "TERM"};
  const auto index = static_cast<size_t>(signal);
  if (index < kNames.size() && !kNames[index].empty()) return Cat("SIG", kNames[index]);
  return Cat("signal ", signal);
}

}  // namespace

void Process::OnExited(const event::WorkerExited& exit, Instant now, std::vector<Action>& actions) {
  exit_ = exit;
  auto* plan = std::get_if<StopPlan>(&phase_);
  const bool crashed = (exit.code != 0 || exit.signal != 0) && (running() || !symptom_.empty());
  if (crashed) exit_->left_children = false;
  if (plan != nullptr && exit_->left_children) plan->OnFirstProcessExited(now);
  KillIfOver(now, actions);
}

void Process::OnOutputEnded(Instant now, std::vector<Action>& actions) {
  output_ended_ = true;
  if (running()) {
    symptom_ = "closed its stdout";
  } else {
    KillIfOver(now, actions);
  }
}

void Process::OnInputBroken() {
  if (running()) symptom_ = "closed its stdin";
}

bool Process::OnWroteFile(Instant now) {
  auto* plan = std::get_if<StopPlan>(&phase_);
  return plan != nullptr && plan->OnWroteFile(now);
}

void Process::OnTreeEnded(Instant now, std::vector<Action>& actions) {
  if (!exit_) return;
  exit_->left_children = false;
  KillIfOver(now, actions);
}

void Process::OnResponse(Instant now) {
  if (silent_until_) AwaitResponse(now + times_.patience());
}

void Process::OnTick(Instant now, std::vector<Action>& actions) {
  while (IsDue(deadline(), now)) {
    if (auto* plan = std::get_if<StopPlan>(&phase_)) {
      Make(plan->TakeDueMove(now), now, actions);
    } else if (doomed()) {
      Kill(now, actions);
    } else {
      actions.emplace_back(action::AbandonWorker{worker_});
      phase_ = Abandoned{};
    }
  }
}

void Process::Stop(StopPlan::Cause cause) {
  if (!running()) return;
  phase_ = StopPlan(cause, times_);
  was_stopped_in_order_ = true;
}

void Process::Pass(Signal signal) {
  if (auto* plan = std::get_if<StopPlan>(&phase_)) plan->Pass(signal);
}

void Process::Proceed(StopPlan::Obstacles obstacles, Instant now, std::vector<Action>& actions) {
  auto* plan = std::get_if<StopPlan>(&phase_);
  if (plan == nullptr) return;
  obstacles.busy_until =
      std::max(silent_until_.value_or(Instant()),
               last_write_at_ ? *last_write_at_ + times_.save_delay() : Instant());
  for (const StopPlan::Move move : plan->Proceed(obstacles, now)) {
    const Signal* signal = std::get_if<Signal>(&move);
    if (signal == nullptr) {
      Make(move, now, actions);
    } else {
      actions.emplace_back(action::SignalWorker{worker_, *signal, /*passed_on=*/true});
    }
  }
}

void Process::Doom(Instant latest) {
  if (const auto* earlier = std::get_if<Doomed>(&phase_))
    latest = std::min(latest, earlier->kill_at);
  if (running() || doomed()) phase_ = Doomed{latest};
}

void Process::Kill(Instant now, std::vector<Action>& actions) {
  if (Is<Killed, Abandoned>(phase_)) return;
  actions.emplace_back(action::SignalWorker{worker_, Signal::kKill});
  phase_ = Killed{now + std::clamp(times_.grace, kShortestWaitForDeath, kLongestWaitForDeath)};
}

void Process::Blame(std::string why) {
  if (running()) condemned_for_ = std::move(why);
}

void Process::KillIfOver(Instant now, std::vector<Action>& actions) {
  // A wrapper such as npx may end before the server inside it has tidied up, and a server may
  // close its stdout before it has: one that is stopping gets its grace until both are true.
  if (!stopping() || (exit_ && output_ended_ && !exit_->left_children)) Kill(now, actions);
}

void Process::Make(StopPlan::Move move, Instant now, std::vector<Action>& actions) {
  const Signal* signal = std::get_if<Signal>(&move);
  if (signal == nullptr) {
    actions.emplace_back(action::CloseWorkerInput{worker_});
  } else if (*signal == Signal::kKill) {
    Kill(now, actions);
  } else {
    actions.emplace_back(action::SignalWorker{worker_, *signal});
  }
}

bool Process::exited_cleanly() const {
  constexpr int kSigterm = static_cast<int>(Signal::kTerminate);
  constexpr int kAsAShellReportsIt = 128 + kSigterm;
  if (!condemned_for_.empty() || !exit_) return false;
  // After a closed pipe, the signal may be our own.
  return (exit_->code == 0 && exit_->signal == 0) ||
         (symptom_.empty() && (exit_->signal == kSigterm || exit_->code == kAsAShellReportsIt));
}

std::string Process::ExitReason() const {
  if (!condemned_for_.empty()) return condemned_for_;
  if (!exit_) return symptom_.empty() ? "did not end when killed" : std::string(symptom_);
  if (exit_->code == event::WorkerExited::kUnknownStatus) return "ended";
  if (exit_->signal == 0) return Cat("exited with status ", exit_->code);
  // The pipes of a dying process close before its exit is known, so a SIGKILL may be ours or not.
  const bool maybe_ours = exit_->signal == kSigkill && !symptom_.empty();
  return Cat(maybe_ours ? Cat(symptom_, " and ") : "", "was killed by ", SignalName(exit_->signal));
}

Deadline Process::deadline() const {
  return Match(
      phase_, [](Running) { return Deadline(); },
      [](const StopPlan& plan) { return plan.deadline(); },
      [](const Doomed& doomed) { return Deadline(doomed.kill_at); },
      [](const Killed& killed) { return Deadline(killed.abandon_at); },
      [](Abandoned) { return Deadline(); });
}

}  // namespace understudy
