// Events, actions and the inputs of links, to and from their recorded form.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "core/action.h"
#include "core/event.h"
#include "core/link/transport.h"
#include "core/wire/decoder.h"
#include "proto/trace.pb.h"

namespace understudy {

// Takes a session's steps in order. The same steps give the same records, in any process.
class StepEncoder {
 public:
  explicit StepEncoder(uint64_t steps = 0) : step_(steps) {}

  v1::TraceStep Encode(const Event& event, std::span<const Action> actions);
  uint64_t steps() const { return step_; }

 private:
  // Where some text that is still alive was stored.
  struct Origin {
    std::weak_ptr<const void> owner;
    uint64_t step;
    uint32_t part;
  };

  void Remember(const SharedText& text, uint32_t part);
  void StoreLine(const Line& line, v1::TraceEvent::Line& out);
  void EncodeText(const SharedText& text, v1::TraceAction::Text& out) const;
  void EncodeEvent(const Event& event, v1::TraceEvent& out);
  void EncodeAction(const Action& action, v1::TraceAction& out) const;

  uint64_t step_;
  std::unordered_map<const void*, Origin> origins_;
  size_t sweep_at_ = 0;
};

class EventDecoder {
 public:
  // Empty if the step holds no event that this version knows.
  std::optional<Event> Decode(const v1::TraceStep& step);

 private:
  Decoder client_{Decoder::Source::kClient};
  Decoder worker_{Decoder::Source::kWorker};
};

// In both, `event` is that of the step which holds the input.
v1::TraceLinkInput EncodeLinkInput(WorkerId worker, const link::Input& input, const Event& event);
link::Input DecodeLinkInput(const v1::TraceLinkInput& recorded, const Event& event,
                            Decoder& decoder);

}  // namespace understudy
