// Transparency and Isolation: where each frame came from, and what may have been changed in it.

#include <algorithm>
#include <functional>
#include <list>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/json/splice.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy::laws {
namespace {

// The only differences allowed between a frame as it came and as it was passed on.
struct Licence {
  std::vector<std::string_view> free_members;  // May be added, changed or removed.
  std::string_view growing_array;              // May gain elements at its end.
};

Licence LicenceFor(Method method, const Ledger& ledger) {
  switch (method) {
    case Method::kInitialize:
    case Method::kDiscover:
      return {{"listChanged"}, {}};
    case Method::kListenAcknowledged:
      return {{"toolsListChanged", "promptsListChanged", "resourcesListChanged"}, {}};
    case Method::kToolsList:
      return {{"ttlMs", "io.libmcp/effect", "understudy_notice"},
              ledger.has_agent_tools() ? "tools" : ""};
    case Method::kPromptsList:
    case Method::kResourcesList:
    case Method::kResourcesRead:
    case Method::kTemplatesList:
      return {{"ttlMs"}, {}};
    case Method::kToolsCall:
    case Method::kTasksResult:
      return ledger.settings.notices ? Licence{{"understudy_notice"}, "content"} : Licence{};
    case Method::kTasksList:
      return {{}, "tasks"};
    default:
      return {};
  }
}

std::vector<JsonMember> BoundMembers(JsonView object, const Licence& licence) {
  std::vector<JsonMember> members = object.Members();
  std::erase_if(members, [&](const JsonMember& member) {
    if ((member.name.Spells("_meta") || member.name.Spells("properties")) &&
        member.value.is_object()) {
      return BoundMembers(member.value, licence).empty();
    }
    return std::ranges::any_of(licence.free_members,
                               [&](std::string_view name) { return member.name.Spells(name); });
  });
  return members;
}

bool Same(JsonView original, JsonView passed, const Licence& licence, bool may_grow) {
  if (original.text() == passed.text()) return true;
  if (original.is_array() && passed.is_array()) {
    const std::vector<JsonView> before = original.Elements();
    std::vector<JsonView> after = passed.Elements();
    if (may_grow && after.size() > before.size()) after.resize(before.size());
    return std::ranges::equal(before, after, [&](JsonView left, JsonView right) {
      return Same(left, right, licence, /*may_grow=*/false);
    });
  }
  return original.is_object() && passed.is_object() &&
         std::ranges::equal(BoundMembers(original, licence), BoundMembers(passed, licence),
                            [&](const JsonMember& left, const JsonMember& right) {
                              return left.name.text() == right.name.text() &&
                                     Same(left.value, right.value, licence,
                                          left.name.Spells(licence.growing_array));
                            });
}

std::pair<std::string_view, std::string_view> Around(const Frame& frame, JsonView value) {
  const std::string_view text = frame.text().view();
  if (!value) return {text, {}};
  const auto begin = static_cast<size_t>(value.text().data() - text.data());
  return {text.substr(0, begin), text.substr(begin + value.text().size())};
}

// Whether the bytes are the same on both sides of the two values, which lie in the two frames.
bool SameAround(const Frame& original, JsonView original_value, const Frame& passed,
                JsonView passed_value) {
  return Around(original, original_value) == Around(passed, passed_value);
}

// `method` is that of the request which the frame answers, or else its own.
bool IsFaithful(const Frame& original, const Frame& passed, Method method, const Ledger& ledger) {
  if (original.text() == passed.text()) return true;
  const Licence licence = LicenceFor(method, ledger);
  if (licence.free_members.empty() && licence.growing_array.empty()) return false;
  return SameAround(original, original->body, passed, passed->body) &&
         Same(original->body, passed->body, licence, /*may_grow=*/false);
}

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

// Past this many, the core must have refused some without a word.
constexpr size_t kMaxCallbacks = 16384;

class CallbackProvenanceLaw : public Law {
 public:
  using Law::Law;

  void OnEvent(const Event& event) override {
    const auto* output = std::get_if<event::WorkerLine>(&event.what);
    heard_oversize_ = output != nullptr && std::holds_alternative<Oversize>(output->line.content);
  }

  void OnWorkerFrame(const LiveWorker& worker, const Frame& frame) override {
    if (frame->kind != FrameKind::kRequest) return;
    lost_count_ |= callbacks_.size() == kMaxCallbacks;
    if (lost_count_) return;
    callbacks_.insert(std::next(callbacks_.begin(), heard_in_step_++),
                      {worker.id, frame, {}, std::nullopt});
  }

  void OnMessageToClient(const Frame& message) override {
    if (message->method == Method::kCancelled && message->kind == FrameKind::kNotification) {
      const RequestId id(message->body["requestId"]);
      for (Callback& callback : callbacks_) callback.cancelled |= callback.shown_as == id;
    }
    if (message->kind != FrameKind::kRequest || lost_count_) return;
    if (std::ranges::count(callbacks_, message->id, &Callback::shown_as) > 0) {
      return Report(LawName::kIsolation, Cat("callback ", Label(message), " reuses an open id"));
    }
    Callback* const source = SourceOf(message);
    if (source == nullptr) {
      return Report(LawName::kIsolation,
                    Cat("the client got ", Label(message), ", which no worker in service sent"));
    }
    source->shown_as = message->id;
  }

  void OnClientMessage(const Frame& message) override {
    if (!message.is_response() || !message->id.valid()) return;
    const RequestId id = message->id.is_string() ? message->id.Twin() : message->id;
    if (!id.valid()) return;
    const auto callback = std::ranges::find(callbacks_, id, &Callback::shown_as);
    if (callback != callbacks_.end() && !callback->answer) callback->answer = message;
  }

  void OnMessageToWorker(const LiveWorker& worker, const Frame& message) override {
    if (!message.is_response() || lost_count_) return;
    // The refusal of an oversize callback settles no other, even one with the same id.
    if (heard_oversize_ && message->kind == FrameKind::kError) return;
    const auto is_named = [&](const Callback& callback) {
      return callback.worker == worker.id && callback.request->id == message->id;
    };
    auto callback = std::ranges::find_if(callbacks_, [&](const Callback& open) {
      return is_named(open) && open.answer &&
             SameAround(*open.answer, (*open.answer)->id_text, message, message->id_text);
    });
    const bool refusal = message->kind == FrameKind::kError;
    if (callback == callbacks_.end()) {
      callback = std::ranges::find_if(callbacks_, [&](const Callback& open) {
        return is_named(open) && (refusal || open.request->method == Method::kPing);
      });
    }
    if (callback != callbacks_.end()) {
      callbacks_.erase(callback);
    } else if (!refusal) {
      Report(LawName::kTransparency, Cat(Label(worker.id), " got ", Label(message),
                                         ", which is not the client's answer to it"));
    }
  }

  void OnWorkerGone(const LiveWorker& worker) override {
    callbacks_.remove_if([&](const Callback& callback) { return callback.worker == worker.id; });
  }

  void OnStepEnd(const Event&, Deadline) override {
    heard_in_step_ = 0;
    callbacks_.remove_if([](const Callback& callback) { return callback.cancelled; });
  }

 private:
  struct Callback {
    WorkerId worker;
    Frame request;
    RequestId shown_as;  // The id that the client knows it by.
    std::optional<Frame> answer;
    bool cancelled = false;
  };

  // Among equal callbacks, one from this step's line is likelier than one that was held or dropped.
  Callback* SourceOf(const Frame& shown) {
    for (Callback& callback : callbacks_) {
      // A candidate may need the answer before it gives ours.
      const LiveWorker& asker = *ledger().FindWorker(callback.worker);
      const bool may_pass = asker.ever_active || shown->method == Method::kRootsList ||
                            !asker.private_requests.empty();
      if (may_pass && !callback.shown_as.valid() &&
          SameAround(callback.request, callback.request->id_text, shown, shown->id_text)) {
        return &callback;
      }
    }
    return nullptr;
  }

  std::list<Callback> callbacks_;  // The newest line first, and a batch in its own order.
  ptrdiff_t heard_in_step_ = 0;
  bool heard_oversize_ = false;  // In this step.
  bool lost_count_ = false;
};

}  // namespace

std::unique_ptr<Law> FrameProvenance(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<FrameProvenanceLaw>(ledger, violations);
}

std::unique_ptr<Law> CallbackProvenance(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<CallbackProvenanceLaw>(ledger, violations);
}

}  // namespace understudy::laws
