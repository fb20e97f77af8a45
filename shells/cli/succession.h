// How one understudy becomes another under a live session: it writes the session into memory, lets
// the new program read that in a child, and then executes it in its own place.

#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <optional>

#include "proto/hand_over.pb.h"
#include "shells/cli/server_options.h"
#include "shells/supervisor/supervisor.h"

namespace understudy {

// With this as its only argument, a program says whether it could take over from its stdin. No
// release before 0.3.0 has it, and none takes it for a server's command.
inline constexpr std::string_view kTakeOverCheck = "--can-take-over";
int CheckTakeOver();

// How a session begins in this program: afresh, or from what the last one has left.
class Beginning {
 public:
  // Call it first. After a hand-over, signals are held back until Go().
  static absl::StatusOr<Beginning> Read(const Arguments& arguments);

  ServerSetup& setup() { return setup_; }
  std::vector<std::string> release_arguments() const;
  // Null for a new session.
  const v1::HandOver* inherited() const { return state_ ? &hand_over_ : nullptr; }
  bool is_window() const { return hand_over_.is_window(); }
  // A window's are not those of its server.
  Settings settings() const;
  Loop::Clock clock() const;

  // What the parts of its shell contribute to the next hand-over.
  struct Parts {
    std::function<bool()> is_quiet;
    std::function<void(v1::HandOver&)> bequeath;
  };
  // Runs the session, once every part has been made. Returns the exit status.
  int Go(Loop& loop, Supervisor& supervisor, Ports ports, Parts parts);

 private:
  friend int CheckTakeOver();

  Beginning(ServerSetup setup, v1::HandOver hand_over)
      : setup_(std::move(setup)), hand_over_(std::move(hand_over)) {}
  static absl::StatusOr<Beginning> From(int descriptor);

  ServerSetup setup_;
  v1::HandOver hand_over_;
  std::optional<State> state_;
};

}  // namespace understudy
