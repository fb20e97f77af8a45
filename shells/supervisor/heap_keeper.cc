#include "shells/supervisor/heap_keeper.h"

#include "core/base/variants.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr size_t kLargeLine = size_t{64} * 1024;
constexpr size_t kHugeLine = size_t{512} * 1024;
constexpr Duration kQuietTime = 500ms;

bool IsLarge(const Line& line) {
  return line.text.size() >= kLargeLine || Is<Oversize>(line.content);
}

bool TookMuchMemory(const Event& event) {
  if (const auto* input = std::get_if<event::ClientLine>(&event.what)) return IsLarge(input->line);
  if (const auto* output = std::get_if<event::WorkerLine>(&event.what))
    return IsLarge(output->line);
  return Is<event::ClientBackpressure, event::WorkerBacklog, event::WorkerGone>(event.what);
}

}  // namespace

HeapKeeper::HeapKeeper(Loop& loop) : release_(loop, ReleaseFreedMemory) { KeepFreedMemory(); }

void HeapKeeper::OnStep(const Event& event, const std::vector<Action>&) {
  const bool one_has_gone =
      std::erase_if(huge_requests_, [](const auto& request) { return request.expired(); }) > 0;
  const auto* input = std::get_if<event::ClientLine>(&event.what);
  if (input != nullptr && input->line.text.size() >= kHugeLine)
    huge_requests_.push_back(input->line.text.owner());
  if (one_has_gone || TookMuchMemory(event)) release_.Set(event.at + kQuietTime);
}

}  // namespace understudy
