#include "absl/strings/str_join.h"
#include "core/base/release.h"
#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"
#include "shells/cli/target.h"
#include "shells/history/history_file.h"

namespace understudy {
namespace {

Table::Cell NotesOn(const Instance& instance) {
  const v1::Status& status = instance.status();
  std::vector<std::string> notes;
  if (!status.rejected_release().empty())
    notes.push_back("rejected " + ShortGeneration(status.rejected_release()));
  if (!status.failing_release().empty())
    notes.push_back(ShortGeneration(status.failing_release()) +
                    " keeps failing (`rollback` may misread its data)");
  if (status.has_rejected_save()) notes.emplace_back("the last save was rejected");
  const Tone tone = notes.empty() ? Tone::kBusy : Tone::kBad;
  if (status.has_rival_writer()) notes.emplace_back("another session writes too (see --share)");
  if (instance.outdated()) notes.emplace_back("outdated understudy");
  return {absl::StrJoin(notes, ", "), tone};
}

std::vector<Table::Cell> RowOf(const Instance& instance, bool with_end) {
  if (!instance.has_status())
    return {instance.name(),
            instance.pid() != 0 ? Cat(instance.pid()) : "",
            {instance.problem(), Tone::kBad}};
  const v1::Status& status = instance.status();
  std::vector<Table::Cell> row{
      status.name(),
      Cat(status.pid()),
      Headline(status),
      status.label().empty() ? ShortGeneration(status.generation()) : status.label(),
      SpellRoughly(status.uptime_seconds()),
      Cat(status.counters().calls()),
      Cat(status.in_flight_size() + status.queued_size()),
      Cat(status.counters().workers_lost()),
      SpellRoughly(MemoryIn(status)),
      status.client(),
      status.working_folder()};
  if (with_end) row.emplace_back(status.has_ending() ? DateAndSecond(status.ending().time()) : "");
  row.push_back(NotesOn(instance));
  return row;
}

int RunPs(const Arguments& arguments) {
  const absl::StatusOr<Since> since = Since::From(arguments);
  if (!since.ok()) return Complain(kExitUsage, since.status());
  absl::StatusOr<Instances> list = ListInstances(Patience::kBrief);
  if (!list.ok()) return Complain(kExitFailed, list.status());

  const bool with_ended = arguments.Has("all") || arguments.Has("since");
  for (Ended& ended : with_ended ? ListEnded() : std::vector<Ended>()) {
    if (!ended.instance.has_status()) {
      Complain(kExitDone, ended.instance.problem());
    } else if (since->Admits(ended.instance.status().ending().time())) {
      list->push_back(std::move(ended.instance));
    }
  }
  KeepMatches(*list, arguments.FirstOperand());
  std::vector<std::string> headings{"NAME", "PID",     "STATE",  "GENERATION", "UP",    "CALLS",
                                    "OPEN", "CRASHES", "MEMORY", "CLIENT",     "FOLDER"};
  if (with_ended) headings.emplace_back("ENDED");
  headings.emplace_back("NOTES");
  Table table(headings);
  v1::InstanceList message;
  for (const Instance& instance : *list) {
    table.Add(RowOf(instance, with_ended));
    *message.add_instances() = instance;
  }
  Print(arguments.Has("json") ? JsonLine(message) : table.Render());
  return kExitDone;
}

}  // namespace

Command PsCommand() {
  return {
      .name = "ps",
      .usage = "[NAME] [--all] [--since TIME] [--json]",
      .summary = "List the running instances",
      .options = {{.name = "all", .value = "", .help = "Also those that have ended", .letter = 'a'},
                  kSinceOption,
                  kJsonOption},
      .most_operands = 1,
      .run = RunPs};
}

}  // namespace understudy
