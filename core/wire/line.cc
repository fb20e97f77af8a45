#include "core/wire/line.h"

#include "core/base/variants.h"

namespace understudy {

std::vector<Frame> Batch::Frames() const {
  std::vector<Frame> frames;
  for (const auto& member : members) {
    if (const auto* frame = std::get_if<Frame>(&member)) frames.push_back(*frame);
  }
  return frames;
}

std::vector<Frame> Oversize::Outlines() const {
  return Match(
      outline, [](std::monostate) { return std::vector<Frame>{}; },
      [](const Frame& frame) { return std::vector{frame}; },
      [](const Batch& batch) { return batch.Frames(); });
}

}  // namespace understudy
