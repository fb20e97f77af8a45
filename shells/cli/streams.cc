// `events` and `logs`: an instance's two histories.

#include <absl/strings/numbers.h>
#include <google/protobuf/util/time_util.h>

#include <future>
#include <mutex>
#include <span>

#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"
#include "shells/cli/target.h"
#include "shells/history/messages.h"

namespace understudy {
namespace {

constexpr Option kFollowOption{
    .name = "follow", .value = "", .help = "Go on until the session ends", .letter = 'f'};
constexpr Option kTailOption{
    .name = "tail", .value = "N", .help = "Only the last N so far", .letter = 'n'};
constexpr size_t kKindWidth = 20;
constexpr size_t kSourceWidth = 12;

// In each of these, `from` is null unless several instances are merged.
std::string Heading(const google::protobuf::Timestamp& time, const Instance* from) {
  return Cat(DateAndTime(time), "  ",
             from != nullptr ? Cat(Printable(from->name()), "[", from->pid(), "]  ") : "");
}

void PrintGap(uint64_t lost, std::string_view noun) {
  if (lost > 0) Print(Paint(Cat("... ", Count(lost, noun), " no longer kept"), Tone::kBusy) + "\n");
}

void PrintEvent(const v1::LifecycleEvent& event, const Instance* from) {
  PrintGap(event.lost(), "event");
  Print(Cat(Heading(event.time(), from), Paint(Padded(event.kind(), kKindWidth), ToneOf(event)),
            Printable(event.message()), "\n"));
}

void PrintEventAsJson(const v1::LifecycleEvent& event, const Instance* from) {
  v1::LifecycleEvent named = event;
  if (from != nullptr) {
    named.set_name(from->name());
    named.set_pid(from->pid());
  }
  Print(JsonLine(named));
}

void PrintLine(const v1::LogLine& line, const Instance* from) {
  PrintGap(line.lost(), "line");
  std::string source = InWords(v1::LogLine::Source_Name(line.source()), "_");
  if (line.source() == v1::LogLine::SOURCE_WORKER) source += Cat(" ", line.worker());
  Print(Cat(Heading(line.time(), from), Paint(Padded(source, kSourceWidth), Tone::kHeading),
            Printable(line.text()), "\n"));
}

// One kind of item, its two sources, and how it is shown.
template <typename Item>
struct Stream {
  using OnItem = std::function<void(const Item&)>;
  absl::Status (*read_running)(const Instance&, bool follow, const OnItem&);
  void (*read_ended)(const v1::HistoryRecord&, const OnItem&);
  void (*print)(const Item&, const Instance* from);

  absl::Status Read(const Target& target, bool follow, const OnItem& on_item) const {
    if (!target.history) return read_running(target.instance, follow, on_item);
    read_ended(*target.history, on_item);
    return absl::OkStatus();
  }
};

// What has happened so far is sorted by time. What follows is shown as it comes.
template <typename Item>
absl::Status ShowMerged(const Stream<Item>& stream, const std::vector<Target>& targets,
                        const Since& since, size_t tail, bool follow) {
  using google::protobuf::util::TimeUtil;
  const auto time_of = [](const Item& item) {
    return TimeUtil::TimestampToMicroseconds(item.time());
  };
  const auto print = [&](const Item& item, size_t at) {
    stream.print(item, targets.size() > 1 ? &targets[at].instance : nullptr);
  };
  absl::Status status;
  std::vector<std::pair<Item, size_t>> past;
  std::vector<uint64_t> passed(targets.size());  // Items of each, whether kept or not.
  for (size_t at = 0; at < targets.size(); ++at) {
    status.Update(stream.Read(targets[at], /*follow=*/false, [&](const Item& item) {
      passed[at] += item.lost() + 1;
      if (since.Admits(item.time())) past.emplace_back(item, at);
    }));
  }
  if (targets.size() > 1)
    std::ranges::stable_sort(past, {}, [&](const auto& each) { return time_of(each.first); });
  for (const auto& [item, at] : std::span(past).last(std::min(tail, past.size()))) print(item, at);

  std::mutex printing;
  std::vector<std::future<absl::Status>> followers;
  for (size_t at = 0; follow && at < targets.size(); ++at) {
    followers.push_back(std::async(std::launch::async, [&, at] {
      uint64_t position = 0;  // It begins with the past again.
      return stream.Read(targets[at], /*follow=*/true, [&](const Item& item) {
        const std::lock_guard lock(printing);
        position += item.lost() + 1;
        if (position > passed[at] && since.Admits(item.time())) print(item, at);
      });
    }));
  }
  for (std::future<absl::Status>& follower : followers) status.Update(follower.get());
  return status;
}

template <typename Item>
int RunStream(const Arguments& arguments, const Stream<Item>& stream) {
  const absl::StatusOr<Since> since = Since::From(arguments);
  if (!since.ok()) return Complain(kExitUsage, since.status());
  size_t tail = SIZE_MAX;
  if (arguments.Has("tail") && !absl::SimpleAtoi(arguments.Value("tail"), &tail))
    return Complain(kExitUsage, WrongValue("tail", "a number", arguments.Value("tail")));
  const absl::StatusOr<std::vector<Target>> targets =
      FindTargets(arguments.FirstOperand(), arguments.Has("since") ? &*since : nullptr);
  if (!targets.ok()) return Complain(kExitFailed, targets.status());
  if (targets->size() > 1 || arguments.Has("tail"))
    return Conclude(ShowMerged(stream, *targets, *since, tail, arguments.Has("follow")));
  return Conclude(stream.Read(targets->front(), arguments.Has("follow"), [&](const Item& item) {
    if (since->Admits(item.time())) stream.print(item, nullptr);
  }));
}

int RunEvents(const Arguments& arguments) {
  return RunStream<v1::LifecycleEvent>(
      arguments, {ReadEvents, ForEachEvent, arguments.Has("json") ? PrintEventAsJson : PrintEvent});
}

int RunLogs(const Arguments& arguments) {
  return RunStream<v1::LogLine>(arguments, {ReadLogs, ForEachLine, PrintLine});
}

}  // namespace

Command EventsCommand() {
  return {.name = "events",
          .usage = "[TARGET] [--since TIME] [-n N] [-f] [--json]",
          .summary = "Show an instance's starts, crashes and rollovers",
          .options = {kSinceOption, kTailOption, kFollowOption, kJsonOption},
          .most_operands = 1,
          .run = RunEvents};
}

Command LogsCommand() {
  return {.name = "logs",
          .usage = "[TARGET] [--since TIME] [-n N] [-f]",
          .summary = "Show an instance's log, with its server's stderr",
          .options = {kSinceOption, kTailOption, kFollowOption},
          .most_operands = 1,
          .run = RunLogs};
}

}  // namespace understudy
