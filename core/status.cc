#include "core/status.h"

#include "core/flow/books.h"
#include "core/flow/drain.h"
#include "core/version.h"

namespace understudy {
namespace {

using WorkerStatus = v1::WorkerStatus;

constexpr size_t kLongestName = 100;

double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

v1::Era EraOf(const Dialect& dialect) {
  return Match(
      dialect.era(), [](Dialect::Unknown) { return v1::ERA_UNSPECIFIED; },
      [](Dialect::Bare) { return v1::ERA_BARE; },
      [](const Dialect::Handshake&) { return v1::ERA_HANDSHAKE; },
      [](const Dialect::Modern&) { return v1::ERA_MODERN; });
}

v1::SessionPhase SessionPhaseOf(const Books& books) {
  if (books.closing) return v1::SESSION_PHASE_CLOSING;
  return Match(
      books.session.phase(), [](Session::Cold) { return v1::SESSION_PHASE_COLD; },
      [](const Session::Initializing&) { return v1::SESSION_PHASE_INITIALIZING; },
      [](Session::AwaitingInitialized) { return v1::SESSION_PHASE_AWAITING_INITIALIZED; },
      [](Session::Live) { return v1::SESSION_PHASE_LIVE; });
}

v1::ServicePhase ServicePhaseOf(const Service& service) {
  return Match(
      service, [](service::Serving) { return v1::SERVICE_PHASE_SERVING; },
      [](service::Unstarted) { return v1::SERVICE_PHASE_RECOVERING; },
      [](service::Settling) { return v1::SERVICE_PHASE_RECOVERING; },
      [](service::Recovering) { return v1::SERVICE_PHASE_RECOVERING; },
      [](service::BackingOff) { return v1::SERVICE_PHASE_BACKING_OFF; },
      [](service::Stopped) { return v1::SERVICE_PHASE_STOPPED; });
}

void DescribeRollover(const Books& books, v1::Status& status) {
  status.set_rollover(v1::ROLLOVER_PHASE_NONE);
  if (!books.rollover) return;
  const Rollover& rollover = *books.rollover;
  const auto describe = [&](v1::RolloverPhase phase, const std::string& blocker) {
    status.set_rollover(phase);
    status.set_blocker(RepairUtf8(blocker));
  };
  const auto preparing = [&](const std::string& blocker) {
    describe(v1::ROLLOVER_PHASE_PREPARING, blocker);
  };
  const auto draining = [&] {
    const Worker* active = books.active();
    describe(v1::ROLLOVER_PHASE_DRAINING,
             active ? DescribeUnfinishedWork(books, *active).value_or("") : "");
  };
  Match(
      rollover.phase, [&](Rollover::Debouncing) { preparing("files are still changing"); },
      [&](Rollover::Building) { preparing("the build is running"); },
      [&](Rollover::ReadingChannel) { preparing("the release is being verified"); },
      [&](Rollover::Waiting) {
        preparing(rollover.blocker.empty() ? "another copy is starting or stopping"
                                           : rollover.blocker);
      },
      [&](Rollover::Starting) { preparing("the candidate is starting"); },
      [&](Rollover::AwaitingCatalogRefresh) {
        describe(v1::ROLLOVER_PHASE_AWAITING_CATALOG_REFRESH,
                 "the client has yet to list the new tools");
      },
      [&](Rollover::Holding) { draining(); }, [&](Rollover::Overdue) { draining(); },
      [&](Rollover::Switching) {
        describe(v1::ROLLOVER_PHASE_DRAINING, "the session is being restored");
      });
  if (rollover.wanted.release || !books.settings.follows_channel)
    status.set_wanted_generation(rollover.wanted.name());
}

WorkerStatus::Role RoleOf(const Worker& worker) {
  if (!worker.process.sound()) return WorkerStatus::ROLE_STOPPING;
  return Match(
      worker.role,
      [](const Candidate& candidate) {
        return candidate.spare ? WorkerStatus::ROLE_STANDBY : WorkerStatus::ROLE_CANDIDATE;
      },
      [](Worker::Active) { return WorkerStatus::ROLE_ACTIVE; },
      [](Worker::Retiring) { return WorkerStatus::ROLE_RETIRING; },
      [](Worker::Dismissed) { return WorkerStatus::ROLE_STOPPING; });
}

WorkerStatus::Stage StageOf(const Candidate& candidate) {
  return Match(
      candidate.stage, [](Candidate::Starting) { return WorkerStatus::STAGE_INITIALIZING; },
      [](Candidate::Initializing) { return WorkerStatus::STAGE_INITIALIZING; },
      [](Candidate::Cataloguing) { return WorkerStatus::STAGE_CATALOG; },
      [](Candidate::Ready) { return WorkerStatus::STAGE_READY; },
      [](const Candidate::Restoring&) { return WorkerStatus::STAGE_RESTORING; });
}

void DescribeWorker(const Worker& worker, Instant now, WorkerStatus& status) {
  status.set_id(NumberOf(worker.id));
  status.set_role(RoleOf(worker));
  if (const Candidate* candidate = worker.candidate()) status.set_stage(StageOf(*candidate));
  status.set_pid(worker.process.pid().value_or(0));
  status.set_generation(worker.generation.name());
  status.set_age_seconds(Seconds(now - worker.started_at));
  status.set_cancelled_calls(worker.cancelled.size());
  if (worker.generation.release)
    status.set_provenance(RepairUtf8(worker.generation.release->provenance));
}

// With no worker, the contract is the one that the last worker listed.
void DescribeCall(const Books& books, const Call& call, const Worker* worker, Instant now,
                  v1::CallStatus& status) {
  const Frame& request = call.request;
  status.set_id(Abridge(request->id_text.text(), kLongestName));
  status.set_method(Abridge(request->method_text.String(), kLongestName));
  status.set_tool(Abridge(request->tool, kLongestName));
  status.set_age_seconds(Seconds(now - call.arrived_at));
  status.set_replays_spent(call.replays);
  const Catalog::Entry* offered =
      books.offer.tools ? books.offer.tools->Find(request->tool) : nullptr;
  const Listing nothing_listed(Method::kToolsList);
  status.set_contract(
      worker == nullptr && offered != nullptr
          ? Describe(offered->contract)
          : Safety(request, worker ? worker->tools : nothing_listed, books.settings.overrides)
                .Describe());
}

void DescribeState(const Books& books, v1::SessionState& state) {
  const Ledger& ledger = books.memory.ledger;
  state.set_journal_entries(ledger.usage(Ledger::Kind::kJournal).entries);
  state.set_journal_bytes(ledger.usage(Ledger::Kind::kJournal).bytes.value);
  state.set_subscriptions(ledger.usage(Ledger::Kind::kSubscription).entries);
  state.set_listens(ledger.usage(Ledger::Kind::kListen).entries);
  state.set_open_work(books.open_work.size());
  state.set_callbacks(books.callbacks.size());
  if (books.memory.pin) state.add_pins(books.memory.pin->cause);
}

void DescribeCounters(const Tally& tally, v1::Counters& counters) {
  counters.set_calls(tally.calls);
  counters.set_cancelled(tally.cancelled);
  counters.set_replayed(tally.replayed);
  counters.set_resent_unread(tally.resent_unread);
  counters.set_workers_started(tally.workers_started);
  counters.set_workers_lost(tally.workers_lost);
  counters.set_rollovers(tally.rollovers);
  counters.set_rejections(tally.rejections);
  counters.set_dropped_frames(tally.dropped_frames);
  counters.set_noise_lines(tally.noise_lines);
  for (const auto& [reason, count] : tally.failures) {
    v1::Counters::Failures& failures = *counters.add_failures();
    failures.set_reason(std::string(NameOf(reason)));
    failures.set_count(count);
  }
}

void DescribeLatency(const std::string& tool, const Latency& latency, v1::ToolLatency& status) {
  status.set_tool(tool);
  status.set_count(latency.count);
  status.set_total_seconds(Seconds(latency.total));
  status.set_max_seconds(Seconds(latency.longest));
  uint64_t so_far = 0;
  for (size_t i = 0; i < Latency::kBounds.size(); ++i) {
    v1::ToolLatency::Bucket& bucket = *status.add_buckets();
    bucket.set_at_most_seconds(Seconds(Latency::kBounds[i]));
    bucket.set_count(so_far += latency.within[i]);
  }
}

}  // namespace

v1::Status StatusOf(const State& state, Instant now) {
  const Books& books = state.books();
  const Dialect& dialect = books.session.dialect();
  v1::Status status;
  status.set_product_version(std::string(kProductVersion));
  status.set_uptime_seconds(Seconds(now.time_since_epoch()));
  status.set_era(EraOf(dialect));
  status.set_protocol_version(Abridge(dialect.version(), kLongestName));
  status.set_client(dialect.client());
  status.set_session(SessionPhaseOf(books));
  status.set_service(ServicePhaseOf(books.service));
  const auto* stopped = std::get_if<service::Stopped>(&books.service);
  status.set_gave_up(stopped != nullptr && stopped->gave_up);
  DescribeRollover(books, status);
  for (const auto& [id, worker] : books.workers) DescribeWorker(worker, now, *status.add_workers());
  for (const Call* call : books.queue.List()) {
    if (call->is_request()) DescribeCall(books, *call, books.active(), now, *status.add_queued());
  }
  for (const RunningCall* running : books.in_flight.List()) {
    v1::CallStatus& call = *status.add_in_flight();
    DescribeCall(books, running->call, &books.workers.at(running->worker), now, call);
    call.set_worker(NumberOf(running->worker));
  }
  DescribeState(books, *status.mutable_state());
  if (!Is<service::Unstarted>(books.service)) status.set_generation(books.offer.generation.name());
  status.set_last_exit(RepairUtf8(books.last_exit));
  if (const std::optional<Rejection>& rejection = books.generations.last_rejection()) {
    status.mutable_last_rejection()->set_generation(rejection->generation);
    status.mutable_last_rejection()->set_reason(RepairUtf8(rejection->reason));
  }
  DescribeCounters(books.tally, *status.mutable_counters());
  for (const auto& [tool, latency] : books.tally.latency)
    DescribeLatency(tool, latency, *status.add_latency());
  return status;
}

}  // namespace understudy
