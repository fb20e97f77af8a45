#include "shells/process/orderly_stop.h"

#include <csignal>

namespace understudy {

bool OrderlyStop::Proceed(const TreePipes& pipes, ByteCount taken) {
  const Instant now(
      std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - began_));
  if (HasProcessTable() && !tree_.HasLiveMember()) return true;
  if (!root_ended_ && !IsAlive(tree_.root)) {
    root_ended_ = true;
    signals_.OnRootEnded(tree_);
    plan_.OnFirstProcessExited(now);
  }
  plan_.Proceed({.busy_until = Instant(delay_)}, now);
  if (files_.WroteFile(tree_, pipes, taken)) plan_.OnWroteFile(now);
  while (IsDue(plan_.deadline(), now)) {
    if (std::get<Signal>(plan_.TakeDueMove(now)) == Signal::kKill) return true;
    root_ended_ ? signals_.ToTheRest(tree_, SIGTERM) : signals_.ToRoot(tree_, SIGTERM);
  }
  return false;
}

}  // namespace understudy
