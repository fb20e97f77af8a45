#include "core/engine/engine.h"

namespace understudy {

bool Engine::IsRolloverCandidate(const Worker& worker) const {
  return rollover.prepared() && !rollover.in<rollover::Waiting>() &&
         worker.candidate() != nullptr && !worker.candidate()->spare() &&
         worker.generation.number == rollover.wanted().number;
}

bool Engine::IsClientId(const RequestId& id) const {
  return agent_calls.Has(id) || in_flight.Has(id) || queue.Find(id) != nullptr ||
         restore_log.Has(RestoreLog::Kind::kListen, id.key());
}

bool Engine::MayBeWriting(const RunningCall& running) const {
  const Worker& worker = workers.at(running.worker);
  // A call that was only taken for a write, since its tool was not listed yet, may be cleared.
  return SafetyOf(running.call.request, worker).may_write() ||
         (running.may_write && worker.exposure.known() != Access::kRead);
}

bool Engine::IsFreelyRepeatable(const RunningCall& running) const {
  return !running.declared_unsafe && !HasExpiredContract(running) &&
         SafetyOf(running.call.request, workers.at(running.worker)).repeat() ==
             Safety::Repeat::kFreely;
}

uint64_t Engine::moves() const {
  return turns.moves() + workers.moves() + rollover.moves() + upgrade.moves() + closing.moves() +
         queue.moves();
}

void Engine::CheckInvariants() const {
  workers.CheckInvariants();
  rollover.CheckInvariants();
  queue.CheckInvariants();
  in_flight.CheckInvariants();
  restore_log.CheckInvariants();

  const auto has_served = [&](WorkerId id) { return workers.Has(id) && workers.at(id).served(); };
  UNDERSTUDY_CHECK(!in_flight.Any([&](const RunningCall& running) {
    return !has_served(running.worker) || queue.Find(running.call.request->id) != nullptr;
  }));
  UNDERSTUDY_CHECK(
      !open_work.FindIf([&](const OpenWork::Item& item) { return !workers.Has(item.owner); }));
  UNDERSTUDY_CHECK(!inquiry.out() || workers.Has(inquiry.out()->worker));
  UNDERSTUDY_CHECK(!in_flight.Any([](const RunningCall& running) { return running.call.doubt; }));
  for (const WorkerId asker : callbacks.Askers()) UNDERSTUDY_CHECK(workers.Has(asker));
  UNDERSTUDY_CHECK(settings.allows_copies() || workers.size() <= 1);
  if (closing.stopping()) {
    UNDERSTUDY_CHECK(!rollover.under_way() && workers.in<service::Stopped>() &&
                     queue.requests() == 0);
    UNDERSTUDY_CHECK(closing.exited() == (workers.empty() && !on_stop.any()));
  } else if (pinned.pin()) {
    UNDERSTUDY_CHECK(workers.Has(pinned.pin()->worker) &&
                     workers.at(pinned.pin()->worker).active());
  }
}

}  // namespace understudy
