#include <algorithm>
#include <deque>
#include <set>

#include "core/base/text.h"
#include "core/laws/laws.h"

namespace understudy::laws {
namespace {

constexpr size_t kRememberedCheckpoints = 1024;

// Whether a checkpoint covers every answered call is known only inside a worker, so the simulator
// checks that.
class CheckpointingLaw : public Law {
 public:
  using Law::Law;

  void OnEvent(const Event& event) override {
    // An answer that cannot be read ends its request unseen.
    const auto* output = std::get_if<event::WorkerLine>(&event.what);
    if (output == nullptr) return;
    const auto* frame = std::get_if<Frame>(&output->line.content);
    if (frame == nullptr || (frame->is_response() && !(*frame)->id.valid()))
      garbled_.insert(output->worker);
  }

  void OnPrivateAnswer(const LiveWorker& worker, Method method, const Frame& answer) override {
    if (method != Method::kCheckpoint) return;
    asked_.erase(worker.id);
    if (answer->kind != FrameKind::kResult || !answer->body["version"].is_number() ||
        !answer->body["state"])
      return;
    if (given_.size() == kRememberedCheckpoints) given_.pop_front();
    given_.push_back(StateOf(answer));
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

std::unique_ptr<Law> Checkpointing(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<CheckpointingLaw>(ledger, violations);
}

}  // namespace understudy::laws
