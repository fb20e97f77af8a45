// What a recorded step was about, without its payloads. Every way of showing a trace starts here.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shells/trace/reader.h"

namespace understudy {

struct FrameSummary {
  FrameKind kind;
  std::string id;       // As JSON. Of a cancellation, the id that it cancels.
  std::string label;    // The method, and the tool if it is a call of one.
  std::string failure;  // "outcome/reason" if understudy composed it; else "isError" or "error N".
  uint64_t size;
};

// An event or an action.
struct Happening {
  std::string kind;  // Its field in trace.proto, such as "client_line".
  uint32_t worker = 0;
  std::vector<FrameSummary> frames = {};
  std::string detail = {};
  std::optional<Occurrence> occurrence = std::nullopt;  // Of a log line.
};

struct StepSummary {
  uint64_t number;
  Instant at;
  Happening event;
  std::vector<Happening> actions;
  std::vector<Happening> http_faults = {};  // That came before the event.
};

std::string_view NameOf(FrameKind kind);

// Takes a trace's steps in order.
class Summarizer {
 public:
  StepSummary Summarize(const TraceReader::Step& step);

  // For an action of the latest step.
  Happening Summarize(const v1::TraceAction& action);

 private:
  using Place = std::pair<uint64_t, uint32_t>;  // A step, and a part of its line.

  std::vector<FrameSummary> Summarize(const v1::TraceAction::Text& text);
  void Remember(uint64_t step, const Line& line, Happening& event);

  Decoder decoder_{Decoder::Source::kWorker};
  std::map<Place, FrameSummary> recent_;  // Which actions refer to. The oldest are forgotten.
};

}  // namespace understudy
