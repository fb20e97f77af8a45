#include "core/flow/answers.h"

namespace understudy {

void Respond(Turn& turn, std::optional<BatchId> batch, SharedText response) {
  if (batch) response = turn.books.batches.Settle(*batch, response.view()).value_or(SharedText());
  if (response.size() > 0) turn.SendToClient(std::move(response));
}

void Answer(Turn& turn, const Call& call, SharedText response) {
  if (call.request->method == Method::kToolsCall) {
    turn.books.tally.RecordLatency(call.request->tool, turn.now - call.arrived_at);
  }
  Respond(turn, call.batch, std::move(response));
}

void Fail(Turn& turn, const Call& call, const Failure& failure) {
  if (!call.is_request()) {
    ++turn.books.tally.dropped_frames;
    return;
  }
  const Failure truthful = call.may_have_run() ? failure.AfterEarlierRun() : failure;
  ++turn.books.tally.failures[truthful.reason];
  Answer(
      turn, call,
      ComposeFailure(call.request, truthful, turn.books.session.dialect(), turn.settings.failures));
}

void Forget(Turn& turn, const Call& call) { Respond(turn, call.batch, {}); }

void FailQueue(Turn& turn, const Failure& failure) {
  // The end of the handshake waits for the next worker, however long that takes.
  const auto can_fail = [](const Call& call, Instant) {
    return call.is_request() || call.request->method != Method::kInitialized;
  };
  for (const Call& call : turn.books.queue.TakeIf(can_fail)) Fail(turn, call, failure);
}

Failure Unavailable(const Turn& turn, std::string_view what) {
  Failure failure = Failure::NotStarted(Failure::Reason::kUnavailable, std::string(what));
  if (const std::optional<Mishap>& mishap = turn.books.mishap) {
    failure.what += Cat(" (last, ", mishap->what, ")");
    // Whoever only runs a server has not asked for its output to go to a model.
    const bool quotes = turn.settings.watches || turn.settings.agent_tools;
    if (turn.settings.notices && !mishap->output.empty()) {
      failure.output = quotes ? Cat("Last output:\n", mishap->output)
                              : "The command `understudy logs` shows what the server printed.";
    }
  }
  return failure;
}

std::string OverTheLimits(const Settings& settings) {
  return Cat("larger than ", Spell(settings.max_frame), " (--max-frame), or nested over ",
             kMaxDepth, " deep");
}

RunningCall Land(Turn& turn, Worker& worker, const RequestId& id) {
  --worker.running_calls;
  RunningCall running = turn.books.in_flight.Take(id);
  if (!IsChatter(running.call.request)) turn.books.last_activity = turn.now;
  return running;
}

bool Announce(Turn& turn, const ListKind& list) {
  const Books& books = turn.books;
  if (!books.session.live()) return false;
  const std::vector<SharedText> announcements =
      books.session.dialect().Announce(list, books.memory.ledger.Requests(Ledger::Kind::kListen));
  for (const SharedText& announcement : announcements) turn.SendToClient(announcement);
  return !announcements.empty();
}

}  // namespace understudy
