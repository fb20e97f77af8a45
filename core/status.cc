#include "core/status.h"

#include "core/engine/engine.h"
#include "core/engine/rollover/phases.h"
#include "core/engine/session_state.h"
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

v1::SessionPhase SessionPhaseOf(const Engine& engine) {
  if (engine.closing.begun()) return v1::SESSION_PHASE_CLOSING;
  return Match(
      engine.session.phase(), [](Session::Cold) { return v1::SESSION_PHASE_COLD; },
      [](const Session::Initializing&) { return v1::SESSION_PHASE_INITIALIZING; },
      [](Session::AwaitingInitialized) { return v1::SESSION_PHASE_AWAITING_INITIALIZED; },
      [](Session::Live) { return v1::SESSION_PHASE_LIVE; });
}

v1::ServicePhase ServicePhaseOf(const service::Phases::Phase& service) {
  return Match(
      service, [](service::Serving) { return v1::SERVICE_PHASE_SERVING; },
      [](service::Unstarted) { return v1::SERVICE_PHASE_RECOVERING; },
      [](service::AwaitingExit) { return v1::SERVICE_PHASE_RECOVERING; },
      [](service::Recovering) { return v1::SERVICE_PHASE_RECOVERING; },
      [](service::BackingOff) { return v1::SERVICE_PHASE_BACKING_OFF; },
      [](service::Stopped) { return v1::SERVICE_PHASE_STOPPED; });
}

void DescribeRollover(const Engine& engine, v1::Status& status) {
  status.set_rollover(v1::ROLLOVER_PHASE_NONE);
  if (!engine.rollover.under_way()) return;
  const Rollover& rollover = engine.rollover;
  const auto describe = [&](v1::RolloverPhase phase, const std::string& blocker) {
    status.set_rollover(phase);
    status.set_blocker(RepairUtf8(blocker));
  };
  const auto preparing = [&](const std::string& blocker) {
    describe(v1::ROLLOVER_PHASE_PREPARING, blocker);
  };
  const auto draining = [&] {
    const Worker* active = engine.workers.active();
    describe(v1::ROLLOVER_PHASE_DRAINING,
             active ? DescribeUnfinishedWork(engine, *active).value_or("") : "");
  };
  Match(
      rollover.phase(), [](rollover::None) {},
      [&](rollover::Debouncing) { preparing("files are still changing"); },
      [&](rollover::Building) { preparing("the build is running"); },
      [&](rollover::ReadingChannel) { preparing("the release is being verified"); },
      [&](rollover::Waiting) {
        preparing(rollover.blocker().empty() ? "another copy is starting or stopping"
                                             : rollover.blocker());
      },
      [&](rollover::Starting) { preparing("the candidate is starting"); },
      [&](rollover::AwaitingCatalogRefresh) {
        describe(v1::ROLLOVER_PHASE_AWAITING_CATALOG_REFRESH,
                 "the client has yet to list the new tools");
      },
      [&](rollover::Holding) { draining(); }, [&](rollover::Overdue) { draining(); },
      [&](rollover::Switching) {
        describe(v1::ROLLOVER_PHASE_DRAINING, "the session is being restored");
      });
  if (rollover.wanted().release || !engine.settings.follows_channel)
    status.set_wanted_generation(rollover.wanted().name());
}

WorkerStatus::Role RoleOf(const Worker& worker) {
  if (!worker.process.running()) return WorkerStatus::ROLE_STOPPING;
  return Match(
      worker.role(),
      [](const Candidate& candidate) {
        return candidate.spare() ? WorkerStatus::ROLE_STANDBY : WorkerStatus::ROLE_CANDIDATE;
      },
      [](Worker::Active) { return WorkerStatus::ROLE_ACTIVE; },
      [](Worker::Retiring) { return WorkerStatus::ROLE_RETIRING; },
      [](Worker::Dismissed) { return WorkerStatus::ROLE_STOPPING; });
}

WorkerStatus::Stage StageOf(const Candidate& candidate) {
  return Match(
      candidate.stage(), [](stage::Starting) { return WorkerStatus::STAGE_INITIALIZING; },
      [](stage::Initializing) { return WorkerStatus::STAGE_INITIALIZING; },
      [](stage::Cataloguing) { return WorkerStatus::STAGE_CATALOG; },
      [](stage::Ready) { return WorkerStatus::STAGE_READY; },
      [](const stage::Restoring&) { return WorkerStatus::STAGE_RESTORING; });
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
void DescribeCall(const Engine& engine, const Call& call, const Worker* worker, Instant now,
                  v1::CallStatus& status) {
  const Frame& request = call.request;
  status.set_id(Abridge(request->id_text.text(), kLongestName));
  status.set_method(Abridge(request->method_text.String(), kLongestName));
  status.set_tool(Abridge(request->tool, kLongestName));
  status.set_age_seconds(Seconds(now - call.arrived_at));
  status.set_replays_spent(call.life.replays());
  const Catalog::Entry* offered =
      engine.published.tools() ? engine.published.tools()->Find(request->tool) : nullptr;
  const Listing nothing_listed(Method::kToolsList);
  status.set_contract(
      worker == nullptr && offered != nullptr
          ? Describe(offered->contract)
          : Safety(request, worker ? worker->tools : nothing_listed, engine.settings.overrides)
                .Describe());
}

void DescribeState(const Engine& engine, v1::SessionState& state) {
  const RestoreLog& restore_log = engine.restore_log;
  state.set_journal_entries(restore_log.usage(RestoreLog::Kind::kJournal).entries);
  state.set_journal_bytes(restore_log.usage(RestoreLog::Kind::kJournal).bytes.value);
  state.set_subscriptions(restore_log.usage(RestoreLog::Kind::kSubscription).entries);
  state.set_listens(restore_log.usage(RestoreLog::Kind::kListen).entries);
  state.set_open_work(engine.open_work.size());
  state.set_callbacks(engine.callbacks.size());
  if (const std::optional<std::string> pin = WhyPinned(engine)) state.add_pins(*pin);
}

void DescribeCounters(const Counters& counted, v1::Counters& counters) {
  counters.set_calls(counted.calls);
  counters.set_cancelled(counted.cancelled);
  counters.set_replayed(counted.replayed);
  counters.set_resent_unread(counted.resent_unread);
  counters.set_workers_started(counted.workers_started);
  counters.set_workers_lost(counted.workers_lost);
  counters.set_unhealthy_workers(counted.unhealthy_workers);
  counters.set_rollovers(counted.rollovers);
  counters.set_rejections(counted.rejections);
  counters.set_dropped_frames(counted.dropped_frames);
  counters.set_noise_lines(counted.noise_lines);
  for (const auto& [reason, count] : counted.failures) {
    v1::Counters::Failures& failures = *counters.add_failures();
    failures.set_reason(std::string(NameOf(reason)));
    failures.set_count(count);
  }
}

void DescribeLatency(const std::string& tool, const Latency& latency, v1::ToolLatency& status) {
  status.set_tool(tool);
  status.set_count(latency.count);
  status.set_errors(latency.errors);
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
  const Engine& engine = state.engine();
  const Dialect& dialect = engine.session.dialect();
  v1::Status status;
  status.set_product_version(std::string(kProductVersion));
  status.set_uptime_seconds(Seconds(now.time_since_epoch()));
  status.set_era(EraOf(dialect));
  status.set_protocol_version(Abridge(dialect.version(), kLongestName));
  status.set_client(dialect.client());
  status.set_session(SessionPhaseOf(engine));
  const bool sleeps = engine.settings.lazy && engine.workers.in<service::Unstarted>() &&
                      !engine.rollover.under_way();
  status.set_service(sleeps ? v1::SERVICE_PHASE_STOPPED : ServicePhaseOf(engine.workers.service()));
  const auto* stopped = std::get_if<service::Stopped>(&engine.workers.service());
  status.set_gave_up(stopped != nullptr && stopped->gave_up);
  DescribeRollover(engine, status);
  for (const auto& [id, worker] : engine.workers)
    DescribeWorker(worker, now, *status.add_workers());
  for (const Call* call : engine.queue.List()) {
    if (call->is_request())
      DescribeCall(engine, *call, engine.workers.active(), now, *status.add_queued());
  }
  for (const RunningCall* running : engine.in_flight.List()) {
    v1::CallStatus& call = *status.add_in_flight();
    DescribeCall(engine, running->call, &engine.workers.at(running->worker), now, call);
    call.set_worker(NumberOf(running->worker));
  }
  DescribeState(engine, *status.mutable_state());
  if (!engine.workers.in<service::Unstarted>())
    status.set_generation(engine.generations.serving().name());
  if (const std::optional<Release>& release = engine.generations.serving().release)
    status.set_label(RepairUtf8(release->label));
  status.set_last_exit(RepairUtf8(engine.failures.last_exit()));
  if (const std::optional<Rejection>& rejection = engine.generations.last_rejection()) {
    status.mutable_last_rejection()->set_generation(rejection->generation);
    status.mutable_last_rejection()->set_reason(RepairUtf8(rejection->reason));
  }
  if (const Rejection* rejection = engine.generations.rejection_of_offered())
    status.set_rejected_release(rejection->generation);
  const Worker* active = engine.workers.active();
  status.set_has_rejected_save(active != nullptr && active->predates_save() &&
                               engine.generations.IsStale(active->generation) &&
                               !engine.rollover.under_way() && status.has_last_rejection());
  status.set_failing_release(engine.generations.stuck_with());
  status.set_has_rival_writer(engine.turns.warned() && !engine.settings.share);
  DescribeCounters(engine.counters, *status.mutable_counters());
  for (const auto& [tool, latency] : engine.counters.latency)
    DescribeLatency(tool, latency, *status.add_latency());
  return status;
}

SharedCatalog ToolsOf(const State& state) {
  static const SharedCatalog none = std::make_shared<const Catalog>();
  const Engine& engine = state.engine();
  if (engine.published.tools()) return engine.published.tools();
  const Worker* active = engine.workers.active();
  const bool has_none = active != nullptr && engine.session.live() &&
                        !engine.session.dialect().needs_discovery() &&
                        !engine.session.dialect().Declares(kTools) &&
                        (!engine.session.has_tools() || active->tools.settled());
  return has_none ? none : nullptr;
}

}  // namespace understudy
