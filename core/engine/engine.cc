#include "core/engine/engine.h"

#include <algorithm>

namespace understudy {

Worker* Engine::active() {
  const auto* serving = std::get_if<service::Serving>(&service);
  return serving == nullptr ? nullptr : &workers.at(serving->active);
}

const Worker* Engine::active() const {
  const auto* serving = std::get_if<service::Serving>(&service);
  return serving == nullptr ? nullptr : &workers.at(serving->active);
}

Worker* Engine::Find(WorkerId id) {
  const auto place = workers.find(id);
  return place == workers.end() ? nullptr : &place->second;
}

Worker* Engine::FindCandidate(bool spare) {
  for (auto& [id, worker] : workers) {
    if (worker.candidate() != nullptr && worker.candidate()->spare == spare) return &worker;
  }
  return nullptr;
}

bool Engine::IsRolloverCandidate(const Worker& worker) const {
  return rollover && rollover->prepared() && !Is<Rollover::Waiting>(rollover->phase) &&
         worker.candidate() != nullptr && !worker.candidate()->spare &&
         worker.generation.number == rollover->wanted.number;
}

bool Engine::IsClientId(const RequestId& id) const {
  const auto has_id = [&](const AgentCall& waiting) { return waiting.call.request->id == id; };
  return std::any_of(agent_calls.begin(), agent_calls.end(), has_id) || in_flight.Has(id) ||
         queue.Find(id) != nullptr || memory.restore_log.Has(RestoreLog::Kind::kListen, id.key());
}

}  // namespace understudy
