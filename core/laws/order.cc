#include <map>
#include <set>

#include "core/base/text.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"

namespace understudy::laws {
namespace {

// Pings and follow-ups may pass held calls. A listen may be passed while it waits for discovery.
bool KeepsItsPlace(const OpenCall& call) {
  return call.request && call.method() != Method::kPing && call.method() != Method::kListen &&
         !IsFollowUp(*call.request);
}

// A call that is passed breaks the law only if it is then sent: it may as well be about to fail.
class OrderLaw : public Law {
 public:
  using Law::Law;

  void OnCallArrived(const OpenCall& call) override { Enqueue(call); }
  void OnCallOrphaned(const OpenCall& call, const LiveWorker&, bool) override { Enqueue(call); }

  void OnCallSent(const OpenCall& call, const LiveWorker&) override {
    if (!KeepsItsPlace(call)) return;
    if (const auto passed = passed_by_.extract(call.arrival)) {
      Report(LawName::kOrder,
             Cat(Label(call), " was sent after ", passed.mapped(), ", which arrived later"));
    }
    waiting_.erase(call.arrival);
    while (!waiting_.empty() && *waiting_.begin() < call.arrival) {
      passed_by_[waiting_.extract(waiting_.begin()).value()] = Label(call);
    }
  }

  void OnCallClosed(const OpenCall& call) override {
    waiting_.erase(call.arrival);
    passed_by_.erase(call.arrival);
  }

 private:
  void Enqueue(const OpenCall& call) {
    if (KeepsItsPlace(call)) waiting_.insert(call.arrival);
  }

  std::set<Arrival> waiting_;
  std::map<Arrival, std::string> passed_by_;
};

}  // namespace

std::unique_ptr<Law> Order(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<OrderLaw>(ledger, violations);
}

}  // namespace understudy::laws
