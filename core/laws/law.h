// What every law is told, and how it objects.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/action.h"
#include "core/event.h"
#include "core/laws/ledger.h"
#include "core/laws/violation.h"

namespace understudy::laws {

// A step is told in order: the event, then each action, then its end. The ledger does not yet show
// the thing that is being told. A law overrides what concerns it.
class Law {
 public:
  Law(const Ledger& ledger, std::vector<Violation>& violations)
      : ledger_(ledger), violations_(violations) {}
  virtual ~Law() = default;

  virtual void OnEvent(const Event&) {}
  virtual void OnCallArrived(const OpenCall&) {}
  // A notification, or the answer to a callback.
  virtual void OnClientMessage(const Frame&) {}
  virtual void OnWorkerFrame(const LiveWorker&, const Frame&) {}
  virtual void OnCallAnswered(const OpenCall&, const LiveWorker&, const Frame& /*answer*/) {}
  virtual void OnAnswerOversize(const OpenCall&) {}
  virtual void OnPrivateAnswer(const LiveWorker&, Method, const Frame& /*answer*/) {}
  virtual void OnCallOrphaned(const OpenCall&, const LiveWorker&, bool /*read*/) {}
  virtual void OnWorkerGone(const LiveWorker&) {}

  virtual void OnAction(const Action&) {}
  virtual void OnLog(const action::Log&) {}
  virtual void OnCallSent(const OpenCall&, const LiveWorker&) {}
  // A request that is no call: one of our own, or a listen that is being reopened.
  virtual void OnPrivateRequest(const LiveWorker&, const Frame&) {}
  // The private request was an understudy/probe about this call.
  virtual void OnCallProbed(const OpenCall&, const LiveWorker&) {}
  // A notification or a response.
  virtual void OnMessageToWorker(const LiveWorker&, const Frame&) {}
  virtual void OnResponse(const OpenCall&, const Frame& /*response*/) {}
  virtual void OnStrayResponse(const Frame&) {}
  // A notification or a callback.
  virtual void OnMessageToClient(const Frame&) {}
  virtual void OnUnreadableOutput() {}

  // The call leaves the ledger, for whatever reason.
  virtual void OnCallClosed(const OpenCall&) {}
  virtual void OnStepEnd(const Event&, Deadline) {}

  // Faults have stopped, and everything that was due has happened.
  virtual void OnRest() {}

 protected:
  const Ledger& ledger() const { return ledger_; }
  const Settings& settings() const { return ledger_.settings; }
  void Report(LawName law, std::string explanation) {
    violations_.push_back({law, std::move(explanation)});
  }

 private:
  const Ledger& ledger_;
  std::vector<Violation>& violations_;
};

}  // namespace understudy::laws
