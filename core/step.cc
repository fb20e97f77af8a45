#include "core/step.h"

#include <algorithm>
#include <tuple>

#include "core/flow/agent_tools.h"
#include "core/flow/candidates.h"
#include "core/flow/client_input.h"
#include "core/flow/closing.h"
#include "core/flow/departures.h"
#include "core/flow/dispatch.h"
#include "core/flow/hangs.h"
#include "core/flow/listens.h"
#include "core/flow/losses.h"
#include "core/flow/recovery.h"
#include "core/flow/responses.h"
#include "core/flow/rollover.h"
#include "core/flow/survey.h"
#include "core/flow/timeouts.h"
#include "core/flow/triggers.h"
#include "core/flow/worker_output.h"

namespace understudy {
namespace {

// Records what an event says, and does what only that event can cause.
class Router {
 public:
  explicit Router(Turn& turn) : turn_(turn) {}

  void operator()(event::Started) { OnStarted(turn_); }
  void operator()(const event::ClientLine& input) { OnClientLine(turn_, input.line); }
  void operator()(event::ClientInputEnded) { OnClientInputEnded(turn_); }
  void operator()(event::ClientBackpressure pressure) {
    turn_.books.attended.SetPaused(pressure.blocked, turn_.now);
  }
  void operator()(const event::ShutdownRequested& request) { OnShutdownRequested(turn_, request); }
  void operator()(const event::FileChanged& change) { OnFileChanged(turn_, change); }
  void operator()(const event::BuildFinished& build) { OnBuildFinished(turn_, build); }
  void operator()(event::ChannelChanged) { OnChannelChanged(turn_); }
  void operator()(const event::ChannelRead& read) { OnChannelRead(turn_, read); }
  void operator()(const event::RolloverRequested& request) { OnRolloverRequested(turn_, request); }

  void operator()(event::Tick) {
    for (auto& [id, worker] : turn_.books.workers) worker.process.OnTick(turn_.now, turn_.actions);
    turn_.books.open_work.Expire(turn_.now);
    ExpireGarbled(turn_);
    ExpireTimeouts(turn_);
    ExpireQueue(turn_);
    PassOnListenEnds(turn_);
  }

  template <typename WorkerEvent>
  requires requires(WorkerEvent event) { event.worker; }
  void operator()(const WorkerEvent& event) {
    if (Worker* worker = turn_.books.Find(event.worker)) On(*worker, event);
  }

 private:
  void On(Worker& worker, const event::WorkerSpawned& spawned) {
    OnSpawned(turn_, worker, spawned.pid);
  }
  void On(Worker& worker, const event::SpawnFailed& failed) {
    OnSpawnFailed(turn_, worker, failed.reason);
  }
  void On(Worker& worker, const event::WorkerLine& output) { OnWorkerLine(turn_, worker, output); }
  void On(Worker& worker, const event::WorkerStderr& output) {
    OnWorkerStderr(turn_, worker, output.lines, output.unmasked);
  }
  void On(Worker& worker, const event::WorkerBacklog& backlog) {
    OnBacklog(turn_, worker, backlog.unwritten);
  }
  void On(Worker& worker, const event::WorkerObserved& observed) {
    OnObserved(turn_, worker, observed);
  }
  void On(Worker& worker, const event::WorkerGone& gone) { OnGone(turn_, worker, gone.unread); }

  void On(Worker& worker, event::WorkerInputBroken) {
    worker.process.OnInputBroken();
    NoticeEnding(turn_, worker);
  }
  void On(Worker& worker, event::WorkerOutputEnded) {
    worker.process.OnOutputEnded(turn_.now, turn_.actions);
    NoticeEnding(turn_, worker);
  }
  void On(Worker& worker, const event::WorkerExited& exit) {
    worker.process.OnExited(exit, turn_.now, turn_.actions);
    NoticeEnding(turn_, worker);
  }

  Turn& turn_;
};

// Changes with every move of any machine.
auto Progress(const Turn& turn) {
  const Books& books = turn.books;
  return std::tuple(turn.actions.size(), books.service.index(), books.queue.size(),
                    books.rollover ? books.rollover->phase.index() : std::variant_npos);
}

// One worker serves, and nothing waits or is changing: how most calls find the session.
bool IsSteady(const Books& books) {
  return Is<service::Serving>(books.service) && books.workers.size() == 1 && !books.rollover &&
         !books.closing && books.queue.empty() && books.agent_calls.empty() &&
         !books.settings.standby && !books.active()->observed;
}

// Lets each machine do what the books now allow, until none can. They look at how things stand,
// not at what just happened, so no crossing of events needs code of its own.
void Settle(Turn& turn) {
  for (bool moved = true; moved;) {
    const auto before = Progress(turn);
    AdvanceClosing(turn);
    if (!IsStopping(turn.books)) {
      AdvancePreparation(turn);
      AdvanceCandidates(turn);
      AdvanceRollover(turn);
      AdvanceService(turn);
      PumpQueue(turn);
      if (Worker* active = turn.books.active()) Survey(turn, *active);
      DismissRetired(turn);
    }
    AdvanceDepartures(turn);
    AnswerAgentCalls(turn);
    moved = Progress(turn) != before;
  }
  ApplyBackpressure(turn);
  ObserveWorkers(turn);
}

bool HasExited(const Books& books) {
  return books.closing && Is<Closing::Exited>(books.closing->phase);
}

}  // namespace

Transition Step(State state, const Event& event) {
  Books& books = state.books();
  if (HasExited(books)) return {std::move(state), {}};
  books.now = std::max(books.now, event.at);
  Turn turn(books);
  std::visit(Router(turn), event.what);
  // Of a steady session, a frame can only have made a listing due.
  if (Is<event::ClientLine, event::WorkerLine>(event.what) && IsSteady(books)) {
    Survey(turn, *books.active());
  } else {
    Settle(turn);
  }
  return {std::move(state), std::move(turn.actions)};
}

State::State(Settings settings) : books_(new Books()) { books_->settings = std::move(settings); }

State::State(const State& other) : books_(new Books(*other.books_)) {}

void State::Delete::operator()(Books* books) const { delete books; }

Deadline State::deadline() const {
  const Books& books = *books_;
  Deadline earliest;
  for (const auto& [id, worker] : books.workers) {
    KeepEarliest(earliest, worker.process.deadline());
    KeepEarliest(earliest, CandidateDeadline(worker));
    KeepEarliest(earliest, GarbledDeadline(worker));
  }
  if (IsStopping(books)) return earliest;
  for (const Deadline& deadline :
       {QueueDeadline(books), TimeoutDeadline(books), RolloverDeadline(books),
        ServiceDeadline(books), ClosingDeadline(books), ListenDeadline(books),
        AgentCallDeadline(books), books.open_work.deadline(), books.loop_guard.deadline()}) {
    KeepEarliest(earliest, deadline);
  }
  return earliest;
}

}  // namespace understudy
