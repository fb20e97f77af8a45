#include "shells/testing/sim/world/disk.h"

#include <algorithm>

#include "core/base/text.h"
#include "shells/testing/sim/verdicts.h"

namespace understudy::sim {

void Disk::Load(WorkerId worker) {
  // Before the first write there is nothing to lose.
  if (!saving_.empty() && !file_.empty()) Object(worker, "loaded a file that was being saved");
  copies_[worker] = file_;
}

void Disk::Write(WorkerId worker, uint64_t serial) {
  copies_[worker].insert(serial);
  ++world_.tally()["write to the disk"];
  if (!world_.scenario().saves_late()) EndSave(worker);
}

void Disk::BeginSave(WorkerId worker) { saving_.insert(worker); }

void Disk::EndSave(WorkerId worker) {
  saving_.erase(worker);
  if (!std::ranges::includes(copies_[worker], file_)) Object(worker, "saved over newer data");
  file_ = copies_[worker];
}

void Disk::OnDeath(WorkerId worker, bool too_soon) {
  const bool tore_the_file = saving_.erase(worker) > 0 && !file_.empty();
  const bool took_writes = !std::ranges::includes(file_, copies_[worker]);
  if (too_soon && (tore_the_file || took_writes)) Object(worker, "was ended before it had saved");
  copies_.erase(worker);
}

void Disk::Object(WorkerId worker, std::string_view what) {
  if (world_.scenario().store == Scenario::Store::kNone) return;
  violations_.push_back({LawName::kOneWriter, Cat(Label(worker), " ", what)});
}

}  // namespace understudy::sim
