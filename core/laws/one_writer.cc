#include <map>
#include <set>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/laws/laws.h"

namespace understudy::laws {
namespace {

// The order of starts, writes and stops. Whether data was really lost is known only inside the
// workers, so the simulator checks that with a disk.
class OneWriterLaw : public Law {
 public:
  using Law::Law;

  void OnCallAnswered(const OpenCall& call, const LiveWorker& worker, const Frame&) override {
    copies_[worker.id].writes.erase(call.arrival);
  }

  void OnAnswerOversize(const OpenCall& call) override { OnCallClosed(call); }

  void OnCallClosed(const OpenCall& call) override {
    if (call.delivery) copies_[call.delivery->worker].writes.erase(call.arrival);
  }

  void OnWorkerFrame(const LiveWorker& worker, const Frame& frame) override {
    copies_[worker.id].loaded |= frame.is_response();
  }

  // An answer that is oversize, or behind other text, is an answer as far as loading goes.
  void OnEvent(const Event& event) override {
    const auto* output = std::get_if<event::WorkerLine>(&event.what);
    if (output != nullptr && Is<Oversize, Glued, Fragment>(output->line.content) &&
        ledger().FindWorker(output->worker))
      copies_[output->worker].loaded = true;
  }

  void OnCallSent(const OpenCall& call, const LiveWorker& worker) override {
    if (!settings().needs_one_writer()) return;
    Copy& copy = copies_[worker.id];
    if (copy.outdated && worker.role == LiveWorker::Role::kActive)
      Object(worker.id, Cat("got ", Label(call), ", though it started before a write or a save"));
    if (worker.role != LiveWorker::Role::kActive ||
        !worker.declared.IsUndeclaredWrite(*call.request, settings().overrides)) {
      return;
    }
    copy.wrote = true;
    // A batch hides when one of its members has timed out.
    if (!call.batch) copy.writes.insert(call.arrival);
    for (const auto& [id, other] : ledger().workers) {
      if (id == worker.id || other.killed || other.failing) continue;
      copies_[id].outdated = true;
      if (other.stopping || other.ever_active || !copies_[id].loaded)
        Object(id, Cat("was starting, serving or saving when ", Label(worker.id), " got ",
                       Label(call)));
    }
  }

  void OnAction(const Action& action) override {
    if (!settings().needs_one_writer()) return;
    if (const auto* start = std::get_if<action::StartWorker>(&action))
      OnStart(start->worker, start->trial);
    if (const auto* close = std::get_if<action::CloseWorkerInput>(&action))
      OnLetSave(close->worker);
    const auto* signal = std::get_if<action::SignalWorker>(&action);
    const LiveWorker* const worker = signal ? ledger().FindWorker(signal->worker) : nullptr;
    if (worker == nullptr) return;
    if (signal->signal != Signal::kKill) return OnLetSave(worker->id);
    if (copies_[worker->id].wrote && !worker->stopping && !worker->failing)
      Object(worker->id, "was killed without a chance to save");
  }

  void OnWorkerGone(const LiveWorker& worker) override { copies_.erase(worker.id); }

 private:
  struct Copy {
    std::set<Arrival> writes;  // Undeclared, and running.
    bool wrote = false;
    bool loaded = false;
    bool outdated = false;
  };

  void OnStart(WorkerId started, bool trial) {
    copies_[started].outdated = trial;
    if (trial && !settings().confines) Object(started, "started as a trial, but unconfined");
    for (const auto& [id, other] : ledger().workers) {
      if (!trial && (copies_[id].wrote || other.declared.HasUndeclaredWrite(settings().overrides)))
        Object(started, Cat("started free to write beside ", Label(id)));
      if (!copies_[id].writes.empty() || (other.stopping && !other.killed))
        Object(started, Cat("started while ", Label(id), " was writing or saving"));
    }
  }

  void OnLetSave(WorkerId id) {
    const LiveWorker* const worker = ledger().FindWorker(id);
    if (worker != nullptr && !worker->failing && copies_[id].outdated)
      Object(id, "was let save data that may be stale");
  }

  void Object(WorkerId worker, std::string_view what) {
    Report(LawName::kOneWriter, Cat(Label(worker), " ", what));
  }

  std::map<WorkerId, Copy> copies_;
};

}  // namespace

std::unique_ptr<Law> OneWriter(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<OneWriterLaw>(ledger, violations);
}

}  // namespace understudy::laws
