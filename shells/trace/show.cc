#include "shells/trace/show.h"

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/config/command_line.h"

namespace understudy {
namespace {

std::string DescribeFrame(const FrameSummary& frame) {
  std::string text(NameOf(frame.kind));
  for (const std::string* part : {&frame.id, &frame.label, &frame.failure}) {
    if (!part->empty()) text += Cat(" ", *part);
  }
  return text;
}

std::string Subject(const Happening& happening) {
  std::string worker = Cat("worker ", happening.worker);
  if (happening.kind == "client_line") return "client";
  if (happening.kind == "worker_line") return worker;
  if (happening.kind == "send_to_client") return "to client";
  if (happening.kind == "send_to_worker") return "to " + worker;
  std::string words = happening.kind;
  std::replace(words.begin(), words.end(), '_', ' ');
  const size_t place = words.find("worker");
  if (place != std::string::npos)
    return words.replace(place, std::string_view("worker").size(), worker);
  return happening.worker == 0 || happening.occurrence ? words : Cat(words, " of ", worker);
}

std::string JsonOf(const Happening& happening) {
  std::vector<std::string> frames;
  for (const FrameSummary& frame : happening.frames) {
    frames.push_back(JsonObject()
                         .Text("kind", NameOf(frame.kind))
                         .Text("id", frame.id)
                         .Text("label", frame.label)
                         .Text("failure", frame.failure)
                         .Json("size", Cat(frame.size))
                         .Build());
  }
  JsonObject object;
  object.Text("kind", happening.kind);
  if (happening.worker != 0) object.Json("worker", Cat(happening.worker));
  if (happening.occurrence) object.Text("occurrence", NameOf(*happening.occurrence));
  if (!happening.detail.empty()) object.Text("detail", happening.detail);
  if (!frames.empty()) object.Json("frames", JsonArray(frames));
  return object.Build();
}

std::string TimelineHeading(const v1::TraceHeader& header) {
  return Printable(Cat(header.redacted() ? "Redacted trace" : "Trace", " of ",
                       InstanceName(header.config()), ", by understudy ",
                       header.product_version())) +
         "\n\n    STEP    SECONDS\n";
}

// Empty for a step in which nothing happened. Lines of our log stand out at the margin.
std::string TimelineLines(const StepSummary& step) {
  if (step.event.kind == "tick" && step.actions.empty() && step.http_faults.empty()) return {};
  const int64_t millis =
      std::chrono::duration_cast<std::chrono::milliseconds>(step.at.time_since_epoch()).count();
  const std::string time = absl::StrFormat("%7d.%03d", millis / 1000, millis % 1000);
  std::string lines;
  for (const Happening& fault : step.http_faults)
    lines += Cat(std::string(21, ' '), Describe(fault), "\n");
  lines += absl::StrFormat("%8d%s  %s", step.number, time, Describe(step.event));
  std::string later;
  for (const Happening& action : step.actions) {
    const bool is_passed_on =
        !action.frames.empty() && step.event.frames.size() == 1 && later.empty() &&
        DescribeFrame(action.frames[0]) == DescribeFrame(step.event.frames[0]);
    if (is_passed_on) {
      lines += Cat(" -> ", Subject(action).substr(std::string_view("to ").size()));
    } else if (action.occurrence) {
      later += Cat("========", time, "  ", Printable(action.detail), "\n");
    } else if (action.kind != "relay_output") {
      later += Cat(std::string(23, ' '), Describe(action), "\n");
    }
  }
  return Cat(lines, "\n", later);
}

std::string JsonHeading(const v1::TraceHeader& header) {
  return JsonObject()
             .Json("formatVersion", Cat(header.format_version()))
             .Text("productVersion", header.product_version())
             .Text("name", InstanceName(header.config()))
             .Json("redacted", header.redacted() ? "true" : "false")
             .Build() +
         "\n";
}

std::string JsonLineOf(const StepSummary& step) {
  std::vector<std::string> actions;
  for (const Happening& action : step.actions) actions.push_back(JsonOf(action));
  std::vector<std::string> faults;
  for (const Happening& fault : step.http_faults) faults.push_back(JsonOf(fault));
  return JsonObject()
             .Json("step", Cat(step.number))
             .Json("atMicroseconds", Cat(step.at.time_since_epoch().count()))
             .Json("event", JsonOf(step.event))
             .Json("actions", JsonArray(actions))
             .Json("httpFaults", faults.empty() ? "" : JsonArray(faults))
             .Build() +
         "\n";
}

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

// A lane for each worker, and in it a span for each call that the worker was sent. The pieces that
// the methods return, joined in order, are the document.
class PerfettoWriter {
 public:
  std::string Begin(const v1::TraceHeader& header) {
    out_ = R"({"displayTimeUnit":"ms","traceEvents":[)";
    Name("process_name", 0, 0, Cat("understudy[", InstanceName(header.config()), "]"));
    return std::exchange(out_, {});
  }

  std::string Add(const StepSummary& step) {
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

  std::string End() {
    while (!lanes_.empty()) CloseAll(lanes_.begin()->first, "open at the end");
    return std::exchange(out_, {}) + "\n]}\n";
  }

 private:
  struct Span {
    Instant began;
    std::string label;
    uint32_t track;
  };

  // Spans on one track must nest, so calls that overlap get tracks of their own inside the lane.
  struct Lane {
    std::map<std::string, Span> open;  // By id.
    std::vector<bool> busy_tracks;
  };

  void Open(uint32_t worker, const FrameSummary& request) {
    if (request.id.empty()) return;
    Close(worker, request.id, "id used again");
    Lane& lane = lanes_[worker];
    const uint32_t track = std::find(lane.busy_tracks.begin(), lane.busy_tracks.end(), false) -
                           lane.busy_tracks.begin();
    if (track == lane.busy_tracks.size()) {
      lane.busy_tracks.push_back(false);
      Name("thread_name", worker, track, Cat("worker ", worker, " calls"));
    }
    lane.busy_tracks[track] = true;
    lane.open.emplace(request.id, Span{now_, request.label, track});
  }

  void Close(uint32_t worker, const std::string& id, std::string_view outcome) {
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

  void CloseAll(uint32_t worker, std::string_view outcome) {
    const Lane& lane = lanes_[worker];
    while (!lane.open.empty()) Close(worker, std::string(lane.open.begin()->first), outcome);
    lanes_.erase(worker);
  }

  void Name(std::string_view what, uint32_t worker, uint32_t track, std::string_view name) {
    Emit(TraceEvent("M", what, worker, track, Instant{})
             .Json("args", JsonObject().Text("name", name).Build())
             .Build());
  }

  void Emit(const std::string& event) {
    out_ += Cat(std::exchange(first_, false) ? "\n" : ",\n", event);
  }

  std::map<uint32_t, Lane> lanes_;
  Instant now_{};
  std::string out_;
  bool first_ = true;
};

}  // namespace

std::string Describe(const Happening& happening) {
  std::string about;
  for (const FrameSummary& frame : happening.frames)
    about += Cat(about.empty() ? "" : ", ", DescribeFrame(frame));
  if (!happening.detail.empty()) about += Cat(about.empty() ? "" : ", ", happening.detail);
  return Printable(Cat(Subject(happening), about.empty() ? "" : ": ", about));
}

absl::Status Show(TraceReader& trace, TraceFormat format, void (*print)(std::string_view)) {
  const auto show = [&](const std::string& heading, const auto& text_of) {
    print(heading);
    Summarizer summarizer;
    absl::StatusOr<std::optional<TraceReader::Step>> step;
    std::string text;
    while ((step = trace.Next()).ok() && *step) {
      text += text_of(summarizer.Summarize(**step));
      if (text.size() >= BUFSIZ) print(std::exchange(text, {}));
    }
    print(text);
    return step.status();
  };
  if (format == TraceFormat::kTimeline) return show(TimelineHeading(trace.header()), TimelineLines);
  if (format == TraceFormat::kJsonLines) return show(JsonHeading(trace.header()), JsonLineOf);
  PerfettoWriter spans;
  absl::Status status =
      show(spans.Begin(trace.header()), std::bind_front(&PerfettoWriter::Add, &spans));
  print(spans.End());
  return status;
}

}  // namespace understudy
