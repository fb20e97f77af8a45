#include "shells/trace/timeline.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/config/command_line.h"

namespace understudy {
namespace {

std::string Describe(const FrameSummary& frame) {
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

}  // namespace

std::string Describe(const Happening& happening) {
  std::string about;
  for (const FrameSummary& frame : happening.frames)
    about += Cat(about.empty() ? "" : ", ", Describe(frame));
  if (!happening.detail.empty()) about += Cat(about.empty() ? "" : ", ", happening.detail);
  return Printable(Cat(Subject(happening), about.empty() ? "" : ": ", about));
}

std::string TimelineHeading(const v1::TraceHeader& header) {
  return Printable(Cat(header.redacted() ? "Redacted trace" : "Trace", " of ",
                       InstanceName(header.config()), ", by understudy ",
                       header.product_version())) +
         "\n\n    STEP    SECONDS\n";
}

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
    const bool is_passed_on = !action.frames.empty() && step.event.frames.size() == 1 &&
                              later.empty() &&
                              Describe(action.frames[0]) == Describe(step.event.frames[0]);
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

std::string JsonLineOf(const v1::TraceHeader& header) {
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

}  // namespace understudy
