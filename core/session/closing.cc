#include "core/session/closing.h"

namespace understudy {

void Closing::Abort(int exit_status, Instant now) {
  exit_status_ = exit_status;
  if (!begun()) Begin(now);
  if (auto* phase = machine_.get<closing::Delivering>()) phase->until = now;
}

int Closing::Exit() {
  machine_.MoveTo(closing::Exited{});
  return exit_status_;
}

Deadline Closing::deadline() const {
  const auto* phase = machine_.get<closing::Delivering>();
  return phase == nullptr ? Deadline() : phase->until;
}

}  // namespace understudy
