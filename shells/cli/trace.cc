// `trace replay`, `trace show` and `trace redact`.

#include <utility>

#include "core/base/text.h"
#include "core/version.h"
#include "shells/cli/commands.h"
#include "shells/trace/redact.h"
#include "shells/trace/replay.h"
#include "shells/trace/show.h"

namespace understudy {
namespace {

constexpr std::string_view kCutOff = "the last record is cut off, as after SIGKILL or a full disk";

int CannotRead(const Arguments& arguments, const absl::Status& status) {
  return Complain(kExitFailed, Cat("cannot read ", arguments.FirstOperand(), ": ",
                                   std::string(status.message())));
}

int RunReplay(const Arguments& arguments) {
  absl::StatusOr<TraceReader> trace = TraceReader::OpenFile(arguments.FirstOperand());
  if (!trace.ok()) return CannotRead(arguments, trace.status());
  const absl::StatusOr<std::optional<std::string>> difference = Replay(*trace);
  if (!difference.ok()) return CannotRead(arguments, difference.status());
  if (*difference) {
    Print(**difference);
    if (const std::string& version = trace->version(); version != kProductVersion) {
      Print(Printable(Cat("understudy ", version, " recorded this trace, and this is ",
                          kProductVersion, ": CHANGELOG.md lists what has changed in between.")) +
            "\n");
    }
    return kExitFailed;
  }
  Print(Cat("replayed ", Count(trace->steps(), "step"),
            ": the actions are the same, and the laws hold\n"));
  if (trace->cut_off()) Print(Cat(kCutOff, "\n"));
  return kExitDone;
}

int RunShow(const Arguments& arguments) {
  const bool json = arguments.Has("json");
  const bool perfetto = arguments.Has("perfetto");
  if (json && perfetto) return Complain(kExitUsage, "give --json or --perfetto, not both");
  absl::StatusOr<TraceReader> trace = TraceReader::OpenFile(arguments.FirstOperand());
  if (!trace.ok()) return CannotRead(arguments, trace.status());

  const TraceFormat format =
      perfetto ? TraceFormat::kPerfetto : (json ? TraceFormat::kJsonLines : TraceFormat::kTimeline);
  if (const absl::Status shown = Show(*trace, format, Print); !shown.ok())
    return CannotRead(arguments, shown);
  return trace->cut_off() ? Complain(kExitDone, kCutOff) : kExitDone;
}

int RunRedact(const Arguments& arguments) {
  absl::StatusOr<TraceReader> trace = TraceReader::OpenFile(arguments.FirstOperand());
  if (!trace.ok()) return CannotRead(arguments, trace.status());
  const std::string& copy = arguments.operands[1];
  const absl::StatusOr<Redaction> redaction = Redact(*trace, copy);
  if (!redaction.ok()) {
    return Complain(kExitFailed, Cat("cannot redact ", arguments.FirstOperand(), ": ",
                                     std::string(redaction.status().message())));
  }
  Print(Printable(Cat("wrote ", Count(trace->steps(), "step"), " to ", copy)) + "\n");
  if (redaction->diverges_at) {
    Complain(
        kExitDone,
        Cat("warning: from step ", *redaction->diverges_at,
            " the copy goes another way than the original, so it may not show the same fault"));
  }
  return kExitDone;
}

}  // namespace

Command TraceReplayCommand() {
  return {.name = "trace replay",
          .usage = "FILE",
          .summary = "Run a recorded session again, and compare",
          .least_operands = 1,
          .most_operands = 1,
          .run = RunReplay};
}

Command TraceShowCommand() {
  return {.name = "trace show",
          .usage = "FILE [--json | --perfetto]",
          .summary = "Print a recorded session's timeline, without payloads",
          .options = {kJsonOption, {"perfetto", "", "Print Chrome trace-event JSON"}},
          .least_operands = 1,
          .most_operands = 1,
          .run = RunShow};
}

Command TraceRedactCommand() {
  return {.name = "trace redact",
          .usage = "FILE OUT",
          .summary = "Copy a trace so that it is safe to attach to a bug report",
          .least_operands = 2,
          .most_operands = 2,
          .run = RunRedact};
}

}  // namespace understudy
