// Runs the core for one scenario, on virtual time, with every step checked against the laws.
//
// The stage plays the shell's routine part, so that a scenario states only what is special: a
// worker that is started spawns, and one that is stopped or killed ends at once. At the end
// of the session it first waits until the scenario has had it answer its tool calls.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/laws/law_checker.h"
#include "core/step.h"
#include "shells/testing/scenario/staged_link.h"

namespace understudy::scenario {

using Happening = Event::What;

// What the core has sent to the client or to a worker.
struct Inbox {
  struct Request {
    SharedText line;
    ByteCount offset;
  };

  void Receive(const SharedText& line);

  std::vector<Request> unanswered;
  ByteCount received;
};

struct StagedWorker {
  // What its end reports.
  std::optional<ByteCount> Unread() const;

  Inbox inbox;
  std::optional<StagedLink> link;
  std::optional<ByteCount> stops_reading_at;
  bool leaves_a_reader = false;
  bool input_closed = false;
  bool exited = false;
  bool scripted = false;  // The scenario spells out its spawning and its end.
  bool opening = false;   // The standard exchange that makes it Ready is left out of the actions.
};

class Stage {
 public:
  // With `has_links`, a remote worker is a real link, and the scenario plays its server.
  Stage(const Settings& settings, bool has_links)
      : has_links_(has_links), settings_(settings), state_(settings), laws_(settings) {}

  // Also plays the routine events that follow from it.
  void Play(Happening happening);

  // Ticks at every deadline on the way.
  void Advance(Duration duration);

  // Cuts and decodes `bytes` as the shell would.
  void ClientWrites(std::string_view bytes);
  void WorkerWrites(WorkerId id, std::string_view bytes);
  bool PlayHttp(WorkerId id, Words words);
  // As the shell would, if the session is ready for that.
  void HandOver();

  const Settings& settings() const { return settings_; }
  Inbox& client() { return client_; }
  StagedWorker& worker(WorkerId id) { return workers_[id]; }
  bool has_started(WorkerId id) const { return id <= last_started_; }

  // Since the last time: the actions, spelled, and the laws that they broke.
  std::string TakeActions();
  std::vector<laws::Violation> TakeViolations();

 private:
  void PlayPending();
  void Perform(const Action& action);
  void Show(std::string_view line);
  // Returns whether one of them had an event.
  bool AdvanceLinks();
  Deadline NextDeadline();
  void ExitIfDone(WorkerId id);
  bool IsRoutine(const Action& action);

  bool has_links_;
  Settings settings_;
  State state_;
  laws::LawChecker laws_;
  Instant now_{};
  bool closing_ = false;
  std::optional<Duration> untold_delay_;
  std::deque<Happening> pending_;
  Inbox client_;
  std::map<WorkerId, StagedWorker> workers_;
  WorkerId last_started_{};
  std::string actions_;
  std::vector<laws::Violation> violations_;
};

}  // namespace understudy::scenario
