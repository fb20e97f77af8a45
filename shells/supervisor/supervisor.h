// Runs one session on one thread that never blocks: feeds the world's events to Step, and performs
// its actions. It decides nothing, and knows the client and the workers only as ports.
#pragma once

#include <deque>
#include <optional>
#include <stdexcept>
#include <vector>

#include "core/mcp/catalog.h"
#include "core/step.h"
#include "shells/supervisor/event_sink.h"
#include "shells/supervisor/log_sink.h"
#include "shells/supervisor/observer.h"
#include "shells/supervisor/ports.h"

namespace understudy {

namespace v1 {
class Status;
}  // namespace v1

class Supervisor {
 public:
  // `label` goes before each line that it logs.
  Supervisor(Loop& loop, LogSink& log, Settings settings, std::string label = {});

  // For the ports to report to.
  const EventSink& sink() const { return sink_; }

  // `observer` must outlive the run.
  void AddObserver(Observer& observer) { observers_.push_back(&observer); }

  // Returns the exit status, once every worker is gone and the client has its answers.
  int Run(Ports ports);
  // Before Run(), which then goes on with that session.
  void Resume(State state) {
    state_ = std::move(state);
    is_resumed_ = true;
  }
  // The same on a loop that somebody else runs.
  void Start(Ports ports);

  // Whole lines from --build or --on-stop, as they came and with their secrets masked.
  void RelayCommandOutput(std::string_view unmasked, std::string_view masked);
  void NoteLinkInput(WorkerId worker, const link::Input& input);

  // Gives the core an event. One that comes during a step waits for the end of that step.
  template <typename What>
  void Post(What&& what) {
    sink_(std::forward<What>(what));
  }

  const State& state() const { return state_; }
  v1::Status Status() const;
  SharedCatalog Tools() const;
  // Looks at the workers' processes, which takes milliseconds. Only while it runs.
  void AddVitals(v1::Status& status) const;

  // The core has exited, and takes no more events.
  bool has_ended() const { return exit_status_.has_value(); }

 private:
  class Performer;

  void Receive(Event&& event);
  void Apply(const Event& event);
  void OnBug(const Event& event, const std::logic_error& bug);
  void Flush();
  void Tick();

  Loop& loop_;
  LogSink& log_;
  const std::string label_;
  std::optional<Ports> ports_;  // While it runs.
  State state_;
  const EventSink sink_;
  std::vector<Observer*> observers_;

  std::deque<Event> waiting_;
  std::vector<Action> actions_;  // Of the step under way.
  Instant latest_{};
  bool is_resumed_ = false;
  bool stepping_ = false;
  bool stepped_ = false;
  std::optional<int> exit_status_;

  Timer timer_;
  BeforeWaiting before_waiting_;
};

}  // namespace understudy
