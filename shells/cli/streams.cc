// `events` and `logs`: an instance's two histories.

#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"
#include "shells/cli/target.h"
#include "shells/history/ended.h"

namespace understudy {
namespace {

constexpr Option kFollowOption{"follow", "", "Go on until the session ends"};
constexpr size_t kKindWidth = 20;
constexpr size_t kSourceWidth = 12;

std::string Padded(std::string text, size_t width) {
  text.resize(std::max(text.size() + 1, width), ' ');
  return text;
}

void PrintGap(uint64_t lost, std::string_view noun) {
  if (lost > 0) Print(Paint(Cat("... ", Count(lost, noun), " no longer kept"), Tone::kBusy) + "\n");
}

void PrintEvent(const v1::LifecycleEvent& event) {
  PrintGap(event.lost(), "event");
  Print(Cat(DateAndTime(event.time()), "  ", Paint(Padded(event.kind(), kKindWidth), ToneOf(event)),
            Printable(event.message()), "\n"));
}

void PrintEventAsJson(const v1::LifecycleEvent& event) { Print(JsonLine(event)); }

void PrintLine(const v1::LogLine& line) {
  PrintGap(line.lost(), "line");
  std::string source = InWords(v1::LogLine::Source_Name(line.source()), "_");
  if (line.source() == v1::LogLine::SOURCE_WORKER) source += Cat(" ", line.worker());
  Print(Cat(DateAndTime(line.time()), "  ", Paint(Padded(source, kSourceWidth), Tone::kHeading),
            Printable(line.text()), "\n"));
}

// `read_running` and `read_ended` are the two sources of one kind of item.
template <typename Item, typename ReadRunning, typename ReadEnded>
int RunStream(const Arguments& arguments, const ReadRunning& read_running,
              const ReadEnded& read_ended, void (*print)(const Item&)) {
  const absl::StatusOr<Since> since = Since::From(arguments);
  if (!since.ok()) return Complain(kExitUsage, since.status());
  const absl::StatusOr<Target> target = FindTarget(arguments.FirstOperand());
  if (!target.ok()) return Complain(kExitFailed, target.status());
  const auto show = [&](const Item& item) {
    if (since->Admits(item.time())) print(item);
  };
  if (!target->history)
    return Conclude(read_running(target->instance, arguments.Has("follow"), show));
  read_ended(*target->history, show);
  return kExitDone;
}

int RunEvents(const Arguments& arguments) {
  return RunStream(arguments, ReadEvents, ForEachEvent,
                   arguments.Has("json") ? PrintEventAsJson : PrintEvent);
}

int RunLogs(const Arguments& arguments) {
  return RunStream(arguments, ReadLogs, ForEachLine, PrintLine);
}

}  // namespace

Command EventsCommand() {
  return {.name = "events",
          .usage = "[TARGET] [--since TIME] [--follow] [--json]",
          .summary = "Show an instance's starts, crashes and rollovers",
          .options = {kSinceOption, kFollowOption, kJsonOption},
          .most_operands = 1,
          .run = RunEvents};
}

Command LogsCommand() {
  return {.name = "logs",
          .usage = "[TARGET] [--since TIME] [--follow]",
          .summary = "Show an instance's log, with its server's stderr",
          .options = {kSinceOption, kFollowOption},
          .most_operands = 1,
          .run = RunLogs};
}

}  // namespace understudy
