// The core's whole interface: (state, event) -> (state, actions).
//
// Step reads no clock, does no I/O and draws no random number, so the same events always give the
// same actions. It accepts any event in any state: one that does not apply changes nothing.
#pragma once

#include <memory>
#include <vector>

#include "core/action.h"
#include "core/event.h"
#include "core/settings.h"

namespace understudy {

class Engine;

// A plain value: a copy goes its own way. The engine is behind a pointer so that moving a state
// through Step costs nothing, and so that shells cannot look inside.
class State {
 public:
  explicit State(Settings settings);
  State(const State& other);
  State(State&& other) noexcept = default;
  State& operator=(State other) noexcept {
    engine_ = std::move(other.engine_);
    return *this;
  }
  ~State() = default;

  // When the core next needs a Tick. Empty while it only waits for the world.
  Deadline deadline() const;
  // An upgrade is wanted, and the session is at rest.
  bool can_be_handed_over() const;

  // For the core's own functions.
  Engine& engine() { return *engine_; }
  const Engine& engine() const { return *engine_; }

 private:
  // Unlike the default one, it lets a state move without a call, though Engine is unknown here.
  struct Delete {
    void operator()(Engine* engine) const;
  };

  std::unique_ptr<Engine, Delete> engine_;
};

struct Transition {
  State state;
  std::vector<Action> actions;
};

[[nodiscard]] Transition Step(State state, const Event& event);

// The same in place, for a loop that would not allocate at each step. `actions` must be empty.
void StepInPlace(State& state, const Event& event, std::vector<Action>& actions);

// Takes a step, and then checks the state's invariants and that the step has left nothing undone.
// Throws std::logic_error if not. It takes time in proportion to the state, so it is for tests.
[[nodiscard]] Transition CheckedStep(State state, const Event& event);

}  // namespace understudy
