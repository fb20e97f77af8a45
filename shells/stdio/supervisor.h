// Runs one session on one thread that never blocks: feeds the world's events to Step, and performs
// its actions. It decides nothing.
#pragma once

#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "core/step.h"
#include "shells/stdio/client_pipes.h"
#include "shells/stdio/fleet.h"
#include "shells/stdio/log_sink.h"
#include "shells/stdio/observer.h"
#include "shells/stdio/sources.h"

namespace understudy {

class Supervisor {
 public:
  struct Plan {
    Settings settings;
    Program server;
    Secrets secrets;
    std::string build;
    std::vector<std::string> watch;
    std::vector<std::string> ignore;
    std::string channel;
  };

  Supervisor(Loop& loop, const Reaper& reaper, LogSink& log, Plan plan);

  // `observer` must outlive the run.
  void AddObserver(Observer& observer) { observers_.push_back(&observer); }

  // Returns the exit status, once every worker is gone and the client has its answers.
  int Run();

  // Gives the core an event. One that comes during a step waits for the end of that step.
  template <typename What>
  void Post(What&& what) {
    sink_(std::forward<What>(what));
  }

  const State& state() const { return state_; }

  // The core has exited, and takes no more events.
  bool has_ended() const { return exit_status_.has_value(); }

 private:
  void Receive(Event&& event);
  void Apply(const Event& event);
  std::vector<Action> TakeStep(const Event& event);
  void Perform(const Action& action);
  void Flush();
  void Tick();
  void OnSignal(Signal signal, std::string_view name);

  Loop& loop_;
  LogSink& log_;
  Plan plan_;
  State state_;
  const EventSink sink_;
  std::vector<Observer*> observers_;

  std::deque<Event> waiting_;
  Instant latest_{};
  bool stepping_ = false;
  bool stepped_ = false;
  bool signalled_ = false;
  std::optional<int> exit_status_;

  Fleet fleet_;
  Sources sources_;
  ClientPipes client_;
  Timer timer_;
  BeforeWaiting before_waiting_;
  std::list<SignalWatch> signals_;
};

}  // namespace understudy
