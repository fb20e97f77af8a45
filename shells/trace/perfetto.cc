#include "shells/trace/perfetto.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/config/command_line.h"

namespace understudy {
namespace {

// A lane is a process to Perfetto, and its tracks are threads, whose numbers must be unique.
constexpr uint64_t kTracksPerLane = 4096;

JsonObject TraceEvent(std::string_view phase, std::string_view name, uint64_t worker,
                      uint32_t track, Instant at) {
  return JsonObject()
      .Text("ph", phase)
      .Text("name", name)
      .Json("pid", Cat(worker + 1))
      .Json("tid", Cat((worker + 1) * kTracksPerLane + track))
      .Json("ts", Cat(at.time_since_epoch().count()));
}

}  // namespace

std::string PerfettoWriter::Begin(const v1::TraceHeader& header) {
  out_ = R"({"displayTimeUnit":"ms","traceEvents":[)";
  Name("process_name", 0, 0, Cat("understudy[", InstanceName(header.config()), "]"));
  return std::exchange(out_, {});
}

std::string PerfettoWriter::Add(const StepSummary& step) {
  now_ = std::max(now_, step.at);
  const Happening& event = step.event;
  for (const FrameSummary& frame : event.frames) {
    if (event.kind == "worker_line" &&
        (frame.kind == FrameKind::kResult || frame.kind == FrameKind::kError)) {
      Close(event.worker, frame.id, frame.failure.empty() ? "answered" : frame.failure);
    }
  }
  if (event.kind == "worker_gone" || event.kind == "spawn_failed")
    CloseAll(event.worker, "worker gone");
  for (const Happening& action : step.actions) {
    if (action.kind == "start_worker")
      Name("process_name", action.worker, 0, Cat("worker ", action.worker));
    if (action.occurrence)
      Emit(TraceEvent("i", action.detail, action.worker, 0, now_)
               .Text("s", "p")
               .Text("cat", NameOf(*action.occurrence))
               .Build());
    if (action.kind != "send_to_worker") continue;
    for (const FrameSummary& frame : action.frames) {
      if (frame.kind == FrameKind::kRequest) Open(action.worker, frame);
      if (frame.kind == FrameKind::kNotification) Close(action.worker, frame.id, "cancelled");
    }
  }
  return std::exchange(out_, {});
}

std::string PerfettoWriter::End() {
  while (!lanes_.empty()) CloseAll(lanes_.begin()->first, "open at the end");
  return std::exchange(out_, {}) + "\n]}\n";
}

void PerfettoWriter::Open(uint32_t worker, const FrameSummary& request) {
  if (request.id.empty()) return;
  Close(worker, request.id, "id used again");
  Lane& lane = lanes_[worker];
  const uint32_t track =
      std::find(lane.busy_tracks.begin(), lane.busy_tracks.end(), false) - lane.busy_tracks.begin();
  if (track == lane.busy_tracks.size()) {
    lane.busy_tracks.push_back(false);
    Name("thread_name", worker, track, Cat("worker ", worker, " calls"));
  }
  lane.busy_tracks[track] = true;
  lane.open.emplace(request.id, Span{now_, request.label, track});
}

void PerfettoWriter::Close(uint32_t worker, const std::string& id, std::string_view outcome) {
  Lane& lane = lanes_[worker];
  const auto node = lane.open.extract(id);
  if (node.empty()) return;
  const Span& span = node.mapped();
  lane.busy_tracks[span.track] = false;
  Emit(TraceEvent("X", span.label, worker, span.track, span.began)
           .Json("dur", Cat((now_ - span.began).count()))
           .Text("cat", "call")
           .Json("args", JsonObject().Text("id", node.key()).Text("outcome", outcome).Build())
           .Build());
}

void PerfettoWriter::CloseAll(uint32_t worker, std::string_view outcome) {
  const Lane& lane = lanes_[worker];
  while (!lane.open.empty()) Close(worker, std::string(lane.open.begin()->first), outcome);
  lanes_.erase(worker);
}

void PerfettoWriter::Name(std::string_view what, uint32_t worker, uint32_t track,
                          std::string_view name) {
  Emit(TraceEvent("M", what, worker, track, Instant{})
           .Json("args", JsonObject().Text("name", name).Build())
           .Build());
}

void PerfettoWriter::Emit(const std::string& event) {
  out_ += Cat(std::exchange(first_, false) ? "\n" : ",\n", event);
}

}  // namespace understudy
