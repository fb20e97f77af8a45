#include <algorithm>
#include <list>

#include "core/base/text.h"
#include "core/laws/edits.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"

namespace understudy::laws {
namespace {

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

std::unique_ptr<Law> CallbackProvenance(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<CallbackProvenanceLaw>(ledger, violations);
}

}  // namespace understudy::laws
