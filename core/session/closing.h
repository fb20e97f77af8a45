// The end of a session. Its handshake may still go on meanwhile, so this stands beside Session.
#pragma once

#include <array>

#include "core/base/machine.h"
#include "core/base/units.h"

namespace understudy {

namespace closing {

struct Open {
  static constexpr std::string_view kName = "Open";
};
// Calls that wait are still passed on.
struct Delivering {
  static constexpr std::string_view kName = "Delivering";
  Instant until;
  bool operator==(const Delivering&) const = default;
};
struct StoppingWorkers {
  static constexpr std::string_view kName = "StoppingWorkers";
};
struct Exited {
  static constexpr std::string_view kName = "Exited";
};

inline constexpr std::array kMoves{
    kMove<Open, Delivering>,
    kMove<Delivering, StoppingWorkers>,
    kMove<StoppingWorkers, Exited>,
};

}  // namespace closing

class Closing {
 public:
  void Begin(Instant deliver_until) { machine_.MoveTo(closing::Delivering{deliver_until}); }
  // In any phase: the session has failed, and waits no longer for a worker to take its calls.
  void Abort(int exit_status, Instant now);
  void StopWorkers() { machine_.MoveTo(closing::StoppingWorkers{}); }
  // Returns the exit status.
  int Exit();

  bool begun() const { return !machine_.in<closing::Open>(); }
  bool delivering() const { return machine_.in<closing::Delivering>(); }
  // The session is past starting workers or sending them calls.
  bool stopping() const { return begun() && !delivering(); }
  bool exited() const { return machine_.in<closing::Exited>(); }

  Deadline deadline() const;
  uint64_t moves() const { return machine_.moves(); }
  bool operator==(const Closing&) const = default;

 private:
  Machine<closing::kMoves, closing::Open, closing::Delivering, closing::StoppingWorkers,
          closing::Exited>
      machine_;
  int exit_status_ = 0;
};

}  // namespace understudy
