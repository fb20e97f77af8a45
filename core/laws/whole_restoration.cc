#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"

namespace understudy::laws {
namespace {

// The worker, if the event is a line of its that may be an answer which cannot be read. That ends
// its request unseen.
std::optional<WorkerId> GarblerOf(const Event& event) {
  const auto* output = std::get_if<event::WorkerLine>(&event.what);
  if (output == nullptr) return std::nullopt;
  const auto* frame = std::get_if<Frame>(&output->line.content);
  if (frame == nullptr || (frame->is_response() && !(*frame)->id.valid())) return output->worker;
  return std::nullopt;
}

// Follows the state that the protocol itself shows: handshake, log level, subscriptions and
// listens. Whether the journal took effect is known only inside a worker, so the simulator checks
// it.
class WholeRestorationLaw : public Law {
 public:
  using Law::Law;

  void OnEvent(const Event& event) override { saw_garbled_ |= GarblerOf(event).has_value(); }

  void OnCallArrived(const OpenCall& call) override { NoteUnsubscription(call); }
  void OnAnswerOversize(const OpenCall& call) override { NoteUnsubscription(call); }

  void OnCallAnswered(const OpenCall& call, const LiveWorker&, const Frame& answer) override {
    NoteUnsubscription(call);
    if (call.answers.empty() && !timed_out_.contains(call.arrival)) NoteEffects(call, answer);
  }

  // Until its batch is answered, only the cancellation that its worker gets shows that a member has
  // timed out.
  void OnMessageToWorker(const LiveWorker& worker, const Frame& message) override {
    if (message->method != Method::kCancelled || !(settings().request_timeout || saw_garbled_))
      return;
    const RequestId id(message->body["requestId"]);
    for (auto [entry, end] = ledger().calls_by_id.equal_range(id); entry != end; ++entry) {
      // A member that is answered stays in the ledger, though its id is free for another call.
      const OpenCall& call = ledger().calls.at(entry->second);
      if (call.batch && call.answers.empty() && worker.calls.contains(call.arrival))
        timed_out_.insert(call.arrival);
    }
  }

  void OnPrivateRequest(const LiveWorker& worker, const Frame& request) override {
    if (request->method == Method::kUnsubscribe) subscriptions_.erase(UriOf(request));
    Restored& restored = restored_[worker.id];
    if (request->method == Method::kListen) restored.listens.insert(request->id);
    if (restored.in_service) return;
    if (request->method == Method::kSetLevel) restored.level = true;
    if (request->method == Method::kSubscribe) restored.subscriptions.insert(UriOf(request));
  }

  void OnPrivateAnswer(const LiveWorker& worker, Method method, const Frame& answer) override {
    // A worker in service gets no handshake of ours, so this is a client's that the ledger cannot
    // follow, and which may have changed the version.
    if (method == Method::kInitialize && worker.ever_active) version_.reset();
    if (method == Method::kInitialize && answer->kind == FrameKind::kResult) {
      restored_[worker.id].version = VersionIn(answer);
    }
  }

  void OnLog(const action::Log& log) override {
    if (log.occurrence != Occurrence::kStateLost) return;
    has_level_ = false;
    subscriptions_.clear();
  }

  void OnResponse(const OpenCall& call, const Frame& response) override {
    // If the client sees a success, the call had not timed out after all.
    if (timed_out_.contains(call.arrival)) NoteEffects(call, response);
    if (call.met_stand_in && call.answers.empty()) {
      NoteEffects(call, response);
      version_.reset();  // We could only guess it.
    }
  }

  void OnCallSent(const OpenCall& call, const LiveWorker& worker) override {
    if (const std::optional<std::string> lack = Lack(worker)) {
      Report(LawName::kWholeRestoration, Cat(Label(worker.id), " got ", Label(call), " ", *lack));
    }
    Restored& restored = restored_[worker.id];
    if (call.method() == Method::kListen) restored.listens.insert(call.id);
    if (std::exchange(restored.in_service, true)) return;
    for (const std::string& uri : std::exchange(doubtful_, {})) subscriptions_.erase(uri);
  }

  void OnCallClosed(const OpenCall& call) override {
    timed_out_.erase(call.arrival);
    if (call.method() == Method::kUnsubscribe && call.answers.empty()) {
      doubtful_.insert(UriOf(*call.request));
    }
  }

  void OnWorkerGone(const LiveWorker& worker) override { restored_.erase(worker.id); }

 private:
  struct Restored {
    std::optional<std::string> version;
    bool level = false;
    std::set<std::string> subscriptions;
    std::set<RequestId> listens;
    bool in_service = false;  // It has had a call, so later changes reach it from the client.
  };

  static std::string UriOf(const Frame& request) { return request->body["uri"].String(); }
  static std::string VersionIn(const Frame& answer) {
    return answer->body["protocolVersion"].String();
  }

  void NoteUnsubscription(const OpenCall& call) {
    if (call.method() == Method::kUnsubscribe) subscriptions_.erase(UriOf(*call.request));
  }

  void NoteEffects(const OpenCall& call, const Frame& answer) {
    if (answer->kind != FrameKind::kResult || !call.owed()) return;
    if (call.method() == Method::kInitialize) version_ = VersionIn(answer);
    if (call.method() == Method::kSetLevel) has_level_ = true;
    if (call.method() == Method::kSubscribe && (*call.request)->body["uri"].is_string()) {
      subscriptions_.insert(UriOf(*call.request));
    }
  }

  std::optional<std::string> Lack(const LiveWorker& worker) {
    if (!worker.ever_active) return "while it was a candidate";
    const Restored& restored = restored_[worker.id];
    if (&worker == ledger().ActiveWorker()) {
      // A predecessor may acknowledge a listen at any time.
      for (const auto& [arrival, open] : ledger().calls) {
        if (open.acknowledged && !open.cancelled && !open.ambiguous &&
            !restored.listens.contains(open.id))
          return Cat("without ", Label(open));
      }
    }
    if (restored.in_service) return std::nullopt;
    if (version_ && restored.version != version_) return "without the agreed handshake";
    if (has_level_ && !restored.level) return "without the log level";
    for (const std::string& uri : subscriptions_) {
      if (!restored.subscriptions.contains(uri) && !doubtful_.contains(uri)) {
        return "without a resource subscription";
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> version_;
  bool has_level_ = false;
  std::set<std::string> subscriptions_;
  std::set<std::string> doubtful_;  // A cancelled unsubscription may yet take effect.
  // The ledger cannot see when their slots are freed, so what these leave behind is not demanded.
  std::set<Arrival> timed_out_;
  bool saw_garbled_ = false;  // Then a call can time out even with no --request-timeout.

  std::map<WorkerId, Restored> restored_;
};

constexpr size_t kRememberedCheckpoints = 1024;

// Whether a checkpoint covers every answered call is known only inside a worker, so the simulator
// checks that.
class CheckpointingLaw : public Law {
 public:
  using Law::Law;

  void OnEvent(const Event& event) override {
    if (const std::optional<WorkerId> worker = GarblerOf(event)) garbled_.insert(*worker);
  }

  void OnPrivateAnswer(const LiveWorker& worker, Method method, const Frame& answer) override {
    if (method != Method::kCheckpoint) return;
    asked_.erase(worker.id);
    if (answer->kind != FrameKind::kResult || !answer->body["version"].is_number() ||
        !answer->body["state"])
      return;
    if (given_.size() == kRememberedCheckpoints) given_.pop_front();
    given_.push_back(StateOf(answer));
    // It could not have come before the journal of these.
    restored_.insert(journaled_.begin(), journaled_.end());
  }

  void OnPrivateRequest(const LiveWorker& worker, const Frame& request) override {
    if (request->method == Method::kToolsCall) journaled_.insert(worker.id);
    if (request->method == Method::kCheckpoint && !asked_.insert(worker.id).second &&
        !garbled_.contains(worker.id))
      Report(LawName::kBounds, Cat(Label(worker.id), " was asked for two checkpoints at once"));
    if (request->method != Method::kRestore) return;
    if (std::ranges::count(given_, StateOf(request)) == 0)
      Report(LawName::kWholeRestoration,
             Cat(Label(worker.id), " got a checkpoint that no worker gave"));
    // A later one may replace the first, if the old worker has gone on meanwhile.
    if (restored_.insert(worker.id).second && journaled_.contains(worker.id) &&
        ledger().ActiveWorker() == nullptr)
      Report(LawName::kWholeRestoration,
             Cat(Label(worker.id), " got its checkpoint after the journal"));
  }

  void OnWorkerGone(const LiveWorker& worker) override {
    for (auto* workers : {&asked_, &garbled_, &journaled_, &restored_}) workers->erase(worker.id);
  }

 private:
  static size_t StateOf(const Frame& frame) {
    return std::hash<std::string>()(
        Cat(frame->body["version"].text(), " ", frame->body["state"].text()));
  }

  std::deque<size_t> given_;  // The latest few, since some are not kept.

  std::set<WorkerId> asked_;
  std::set<WorkerId> garbled_;
  std::set<WorkerId> journaled_;
  std::set<WorkerId> restored_;
};

}  // namespace

std::unique_ptr<Law> WholeRestoration(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<WholeRestorationLaw>(ledger, violations);
}

std::unique_ptr<Law> Checkpointing(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<CheckpointingLaw>(ledger, violations);
}

}  // namespace understudy::laws
