#include "core/laws/ledger.h"

#include "core/base/text.h"
#include "core/laws/messages.h"

namespace understudy::laws {

const OpenCall* Ledger::FindCall(const RequestId& id) const {
  const auto found = calls_by_id.lower_bound(id);
  return found == calls_by_id.end() || found->first != id ? nullptr : &calls.at(found->second);
}

const LiveWorker* Ledger::FindWorker(WorkerId id) const {
  const auto found = workers.find(id);
  return found == workers.end() ? nullptr : &found->second;
}

const LiveWorker* Ledger::ActiveWorker() const {
  for (const auto& [id, worker] : workers) {
    if (worker.role == LiveWorker::Role::kActive) return &worker;
  }
  return nullptr;
}

std::string Label(const OpenCall& call) {
  return call.request ? Label(*call.request)
                      : Cat("the client's unusable message number ", NumberOf(call.arrival));
}

std::string Label(WorkerId worker) { return Cat("worker ", NumberOf(worker)); }

}  // namespace understudy::laws
