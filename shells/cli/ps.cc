#include "core/base/release.h"
#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"

namespace understudy {
namespace {

std::vector<Table::Cell> RowOf(const Instance& instance) {
  if (!instance.has_status())
    return {instance.name(),
            instance.pid() != 0 ? Cat(instance.pid()) : "",
            {instance.problem(), Tone::kBad}};
  const v1::Status& status = instance.status();
  return {status.name(),
          Cat(status.pid()),
          Headline(status),
          ShortGeneration(status.generation()),
          SpellRoughly(status.uptime_seconds()),
          Cat(status.counters().calls()),
          Cat(status.in_flight_size() + status.queued_size()),
          Cat(status.counters().workers_lost()),
          SpellRoughly(MemoryIn(status)),
          status.client()};
}

int RunPs(const Arguments& arguments) {
  const absl::StatusOr<v1::InstanceList> list = ListInstances(Patience::kBrief);
  if (!list.ok()) return Complain(kExitFailed, list.status());
  Table table(
      {"NAME", "PID", "STATE", "GENERATION", "UP", "CALLS", "OPEN", "CRASHES", "MEMORY", "CLIENT"});
  for (const Instance& instance : list->instances()) table.Add(RowOf(instance));
  Print(arguments.Has("json") ? JsonLine(*list) : table.Render());
  return kExitDone;
}

}  // namespace

Command PsCommand() {
  return {.name = "ps",
          .usage = "[--json]",
          .summary = "List the running instances",
          .options = {kJsonOption},
          .run = RunPs};
}

}  // namespace understudy
