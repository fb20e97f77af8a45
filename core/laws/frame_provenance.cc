#include <algorithm>
#include <functional>
#include <set>

#include "core/base/text.h"
#include "core/json/splice.h"
#include "core/laws/agent_tools.h"
#include "core/laws/edits.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy::laws {
namespace {

// Notifications that the core drops are never crossed off, so their number needs a limit.
constexpr size_t kMaxUnsentNotifications = 65536;

size_t Fingerprint(const Frame& frame) {
  return std::hash<std::string_view>()(frame.text().view());
}

bool IsAnnouncement(Method method) {
  return method == Method::kToolsChanged || method == Method::kPromptsChanged ||
         method == Method::kResourcesChanged || method == Method::kResourceUpdated;
}

bool AsksAfterTask(Method method) {
  return method == Method::kTasksGet || method == Method::kTasksResult;
}

// Whether we have a reason of our own to ask this of `worker`.
bool MayAskPrivately(Method method, const LiveWorker& worker) {
  if (IsListing(method) || method == Method::kPing || method == Method::kDiscover ||
      AsksAfterTask(method))
    return true;
  if (method == Method::kCallProbe || method == Method::kCheckpoint)
    return worker.role == LiveWorker::Role::kActive;
  const bool restores = method == Method::kInitialize || method == Method::kSetLevel ||
                        method == Method::kSubscribe || method == Method::kUnsubscribe ||
                        method == Method::kToolsCall || method == Method::kRestore;
  return restores && worker.role == LiveWorker::Role::kCandidate;
}

// A verdict's result may lack the member that revision 2026-07-28 demands.
Frame Typed(const Frame& answer) {
  if (answer->result_type || !answer->body.is_object()) return answer;
  return Reread(Splice(answer.text()).Set(answer->body, "resultType", R"("complete")").Apply());
}

// What we may answer in the place of a server that has yet to serve.
bool NeedsNoWorker(Method method) {
  return IsListing(method) || method == Method::kInitialize || method == Method::kDiscover ||
         method == Method::kPing || method == Method::kSetLevel;
}

class FrameProvenanceLaw : public Law {
 public:
  using Law::Law;

  void OnUnreadableOutput() override {
    Report(LawName::kTransparency, "a line was sent that is not one JSON-RPC message");
  }

  void OnClientMessage(const Frame& message) override {
    if (message.is_response() || IsOursToSend(message->method)) return;
    lost_count_ |= unsent_.size() == kMaxUnsentNotifications;
    if (!lost_count_) unsent_.insert(Fingerprint(message));
  }

  void OnMessageToWorker(const LiveWorker& worker, const Frame& message) override {
    if (message.is_response() || IsOursToSend(message->method) || lost_count_) return;
    if (unsent_.extract(Fingerprint(message))) return;
    Report(LawName::kTransparency,
           Cat(Label(worker.id), " got a ", Label(message), " that the client did not send"));
  }

  void OnPrivateRequest(const LiveWorker& worker, const Frame& request) override {
    if (HasPrivateId(request) && MayAskPrivately(request->method, worker)) return;
    const OpenCall* const call = ledger().FindCall(request->id);
    if (call != nullptr && call->ambiguous) return;
    if (call != nullptr && call->acknowledged && call->request->text() == request.text()) return;
    Report(LawName::kTransparency, Cat(Label(worker.id), " got ", Label(request),
                                       ", which is neither ours nor an open call as it came"));
  }

  void OnResponse(const OpenCall& call, const Frame& response) override {
    if (call.ambiguous) return;
    if (call.method() == Method::kToolsList) {
      CheckEffectsHidden(response);
      // A batch hides whether its member was answered before the agent tools came on.
      if (!call.batch || settings().agent_tools) CheckAgentToolsListed(response);
    }
    const auto explains = [&](const Frame& answer) {
      return IsFaithful(answer, response, call.method(), ledger()) ||
             (call.readers > 0 && IsFaithful(Typed(answer), response, call.method(), ledger()));
    };
    if (std::ranges::any_of(call.answers, explains) || MayBeOurs(call, response)) return;
    if (call.answers.empty()) {
      Report(LawName::kIsolation,
             Cat(Label(call), " got a response that came from no worker which had the call"));
    } else {
      Report(LawName::kTransparency, Cat("the response to ", Label(call), " was altered"));
    }
  }

  void OnWorkerFrame(const LiveWorker& worker, const Frame& frame) override {
    speaker_ = worker.id;
    if (frame->kind == FrameKind::kNotification) heard_.push_back(frame);
  }

  void OnMessageToClient(const Frame& message) override {
    const Method method = message->method;
    if (message->kind != FrameKind::kNotification || IsAnnouncement(method) ||
        method == Method::kCancelled) {
      return;
    }
    const auto source = std::ranges::find_if(
        heard_, [&](const Frame& heard) { return IsFaithful(heard, message, method, ledger()); });
    if (source == heard_.end()) {
      if (MayBeOurs(message)) return;
      return Report(LawName::kTransparency,
                    Cat("the client got a ", Label(message), " that no worker sent"));
    }
    heard_.erase(source);
    if (!ledger().FindWorker(speaker_)->ever_active || IsMeantForUs(message)) {
      Report(LawName::kIsolation,
             Cat("a private ", Label(message), " of ", Label(speaker_), " reached the client"));
    }
  }

  void OnStepEnd(const Event&, Deadline) override { heard_.clear(); }

 private:
  static bool IsOursToSend(Method method) {
    return method == Method::kInitialized || method == Method::kCancelled ||
           method == Method::kRootsChanged;
  }

  bool IsMeantForUs(const Frame& notification) const {
    if (notification->method == Method::kRequestFinished) return true;
    if (notification->method != Method::kListenAcknowledged) return false;
    const OpenCall* const listen = ledger().FindCall(RequestId(notification->subscription));
    return listen != nullptr && listen->acknowledged && !listen->ambiguous;
  }

  // Progress for a call that waits or is being replayed, or the acknowledgement of a waiting
  // listen.
  bool MayBeOurs(const Frame& notification) const {
    if (notification->method == Method::kListenAcknowledged)
      return ledger().standing_in &&
             ledger().FindCall(RequestId(notification->subscription)) != nullptr;
    const RequestId token(notification->body["progressToken"]);
    return notification->method == Method::kProgress &&
           std::ranges::any_of(ledger().calls, [&](const auto& entry) {
             const OpenCall& call = entry.second;
             return call.request && RequestId((*call.request)->progress_token) == token &&
                    (call.ambiguous || !call.delivery || call.readers > 0);
           });
  }

  bool MayBeOurs(const OpenCall& call, const Frame& response) const {
    if (FailureIn(response)) return true;
    if (call.acknowledged) return HasErrorCode(response, kInternalError);  // Its end was too large.
    if (call.method() == Method::kToolsList && ledger().rescued) return true;
    if (call.delivery) return false;
    if (call.method() == Method::kPing || AsksAfterTask(call.method())) return true;
    if (call.met_stand_in && NeedsNoWorker(call.method())) return true;
    if (response->kind == FrameKind::kError) {
      return HasErrorCode(response, kParseError) || HasErrorCode(response, kInvalidRequest) ||
             HasErrorCode(response, kInvalidParams) ||
             HasErrorCode(response, settings().failures.repeated_id_code);
    }
    const Method method = call.method();
    const bool answered_while_idle = method == Method::kDiscover || method == Method::kToolsList;
    return call.ours || (settings().idle_stop && answered_while_idle);
  }

  void CheckAgentToolsListed(const Frame& listing) {
    if (!ledger().has_agent_tools() || !listing->body["tools"].is_array()) return;
    const bool is_last = !listing->body["nextCursor"].is_string();
    if (listing->kind == FrameKind::kError || EndsWithAgentTools(listing->body) == is_last) return;
    Report(LawName::kTransparency, Cat(Label(listing), is_last ? " lacks the agent tools"
                                                               : " has the agent tools too soon"));
  }

  void CheckEffectsHidden(const Frame& listing) {
    for (const JsonView tool : listing->body["tools"].Elements()) {
      if (!tool["_meta"]["io.libmcp/effect"]) continue;
      return Report(LawName::kIsolation, Cat(Label(listing), " shows a tool's private contract"));
    }
  }

  std::multiset<size_t> unsent_;  // The client's notifications.
  bool lost_count_ = false;
  WorkerId speaker_{};
  std::vector<Frame> heard_;  // The speaker's notifications in this step.
};

}  // namespace

std::unique_ptr<Law> FrameProvenance(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<FrameProvenanceLaw>(ledger, violations);
}

}  // namespace understudy::laws
