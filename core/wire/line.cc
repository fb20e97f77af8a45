#include "core/wire/line.h"

#include <algorithm>

#include "core/base/text.h"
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

bool IsPieceOfJson(std::string_view text) {
  const std::string_view trimmed = Trim(text);
  const bool is_indented_number =
      !trimmed.empty() && IsSpace(text[0]) &&
      trimmed.find_first_not_of("-+.,eE0123456789") == std::string_view::npos;
  return trimmed.starts_with('"') || is_indented_number ||
         (trimmed.ends_with("}}") && std::ranges::count(text, '}') > std::ranges::count(text, '{'));
}

std::vector<Frame> FramesIn(const Line& line) {
  if (const auto* frame = std::get_if<Frame>(&line.content)) return {*frame};
  const auto* batch = std::get_if<Batch>(&line.content);
  return batch != nullptr ? batch->Frames() : std::vector<Frame>();
}

}  // namespace understudy
