#include "core/engine/engine.h"

#include "core/wire/compose.h"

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
         (running.sent.may_write && worker.exposure.known() != Access::kRead);
}

bool Engine::IsFreelyRepeatable(const RunningCall& running) const {
  return !running.sent.declared_unsafe && !HasExpiredContract(running) &&
         SafetyOf(running.call.request, workers.at(running.worker)).repeat() ==
             Safety::Repeat::kFreely;
}

uint64_t Engine::moves() const {
  return turns.moves() + workers.moves() + rollover.moves() + upgrade.moves() + closing.moves() +
         queue.moves() + batches.moves();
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
  UNDERSTUDY_CHECK(
      !in_flight.Any([](const RunningCall& running) { return running.call.life.doubt(); }));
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

void StepContext::SendToWorker(Worker& worker, SharedText line) {
  if (!worker.process.running()) return;
  worker.input.OnSent({line.size() + 1});
  actions.emplace_back(action::SendToWorker{worker.id, std::move(line)});
}

void StepContext::NotifyWorker(Worker& worker, SharedText notification) {
  worker.nameless.OnNotified();
  SendToWorker(worker, std::move(notification));
}

void StepContext::OfferToWorker(Worker& worker, SharedText line) {
  if (worker.input.backlog() > settings.max_retained) {
    ++engine.counters.dropped_frames;
  } else {
    NotifyWorker(worker, std::move(line));
  }
}

std::string StepContext::OpenPrivateRequest(Worker& worker, Purpose purpose) {
  return worker.asked.Open(purpose, [&](const RequestId& id) {
    return engine.IsClientId(id) || worker.cancelled.Find(id) != nullptr;
  });
}

void StepContext::Ask(Worker& worker, Purpose purpose, Method method, std::string_view params) {
  SendToWorker(worker, ComposeRequest(OpenPrivateRequest(worker, purpose), method, params));
}

void StepContext::Report(action::RolloverOutcome outcome) {
  engine.agent_calls.OnOutcome(outcome);
  if (NumberOf(outcome.ticket) < kFirstAgentTicket) actions.emplace_back(std::move(outcome));
}

void StepContext::Log(Occurrence occurrence, std::string message) {
  actions.emplace_back(action::Log{occurrence, std::nullopt, std::move(message)});
}

void StepContext::Log(Occurrence occurrence, const Worker& worker, std::string_view what) {
  actions.emplace_back(action::Log{occurrence, worker.id, Cat(worker.label(), " ", what)});
}

}  // namespace understudy
