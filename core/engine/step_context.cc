#include "core/engine/step_context.h"

#include "core/wire/compose.h"

namespace understudy {

void StepContext::SendToClient(SharedText line) {
  actions.emplace_back(action::SendToClient{std::move(line)});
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
