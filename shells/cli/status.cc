#include "core/base/release.h"
#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"
#include "shells/cli/target.h"

namespace understudy {
namespace {

std::string SessionLine(const v1::Status& status) {
  std::string line = InWords(SessionPhase_Name(status.session()), "PHASE_");
  if (!status.protocol_version().empty()) line += Cat(", revision ", status.protocol_version());
  if (!status.client().empty()) line += Cat(", client ", status.client());
  return line;
}

std::string StateLine(const v1::SessionState& state) {
  return Cat("journal ", state.journal_entries(), " (", Count(state.journal_bytes(), "byte"),
             "), subscriptions ", state.subscriptions(), ", listens ", state.listens(),
             ", open tasks and rounds ", state.open_work(), ", callbacks ", state.callbacks());
}

std::string CallsLine(const v1::Counters& counters) {
  std::string line =
      Cat(counters.calls(), " in all, ", counters.replayed(), " replayed, ",
          counters.resent_unread(), " resent unread, ", counters.cancelled(), " cancelled");
  for (const auto& failures : counters.failures())
    line += Cat(", ", failures.count(), " failed as ", failures.reason());
  return line;
}

std::string Overview(const v1::Status& status) {
  const v1::Counters& counters = status.counters();
  Table table;
  const auto add = [&](const char* label, Table::Cell value) {
    if (!value.text.empty()) table.Add({{label, Tone::kHeading}, std::move(value)});
  };
  add("Instance",
      Cat(status.name(), ", pid ", status.pid(), ", up ", SpellRoughly(status.uptime_seconds())));
  add("State", Headline(status));
  if (status.has_started_at()) add("Started", DateAndSecond(status.started_at()));
  if (status.has_ending())
    add(status.ending().killed() ? "Last heard" : "Ended", DateAndSecond(status.ending().time()));
  add("Folder", status.working_folder());
  add("Session", SessionLine(status));
  add("Generation", status.generation());
  add("Wanted", status.wanted_generation());
  add("Blocker", {status.blocker(), Tone::kBusy});
  add("Holds", StateLine(status.state()));
  for (const std::string& pin : status.state().pins()) add("Pinned", {pin, Tone::kBusy});
  add("Calls", CallsLine(counters));
  add("Workers",
      Cat(counters.workers_started(), " started, ", counters.workers_lost(), " lost, ",
          counters.unhealthy_workers(), " unhealthy, ", Count(counters.rollovers(), "rollover"),
          ", ", counters.rejections(), " rejected"));
  add("Last exit", status.last_exit());
  const v1::LastRejection& rejection = status.last_rejection();
  add("Last rejection",
      rejection.generation().empty()
          ? rejection.reason()
          : Cat("generation ", ShortGeneration(rejection.generation()), ": ", rejection.reason()));
  return table.Render();
}

std::string Workers(const v1::Status& status) {
  Table table({"WORKER", "ROLE", "STAGE", "PID", "GENERATION", "AGE", "MEMORY", "CANCELLED"});
  for (const v1::WorkerStatus& worker : status.workers()) {
    const std::string session = worker.session() == 0 ? "" : Cat(worker.session(), "/");
    table.Add({Cat(session, worker.id()), InWords(v1::WorkerStatus::Role_Name(worker.role()), "_"),
               InWords(v1::WorkerStatus::Stage_Name(worker.stage()), "_"), Cat(worker.pid()),
               ShortGeneration(worker.generation()), SpellRoughly(worker.age_seconds()),
               SpellRoughly(ByteCount{worker.memory_bytes()}), Cat(worker.cancelled_calls())});
  }
  return status.workers().empty() ? "" : "\n" + table.Render();
}

std::string Calls(const v1::Status& status) {
  Table table({"CALL", "WORKER", "METHOD", "TOOL", "AGE", "CONTRACT", "REPLAYS"});
  for (const auto* calls : {&status.in_flight(), &status.queued()}) {
    for (const v1::CallStatus& call : *calls) {
      table.Add({call.id(), call.worker() == 0 ? "queued" : Cat(call.worker()), call.method(),
                 call.tool(), SpellRoughly(call.age_seconds()), call.contract(),
                 Cat(call.replays_spent())});
    }
  }
  return status.in_flight().empty() && status.queued().empty() ? "" : "\n" + table.Render();
}

std::string Latencies(const v1::Status& status) {
  Table table({"TOOL", "CALLS", "ERRORS", "MEAN", "LONGEST"});
  for (const v1::ToolLatency& tool : status.latency()) {
    table.Add({tool.tool().empty() ? "(others)" : tool.tool(), Cat(tool.count()),
               Cat(tool.errors()),
               SpellRoughly(tool.total_seconds() / static_cast<double>(tool.count())),
               SpellRoughly(tool.max_seconds())});
  }
  return status.latency().empty() ? "" : "\n" + table.Render();
}

int RunStatus(const Arguments& arguments) {
  const absl::StatusOr<Target> target = FindTarget(arguments.FirstOperand());
  if (!target.ok()) return Complain(kExitFailed, target.status());
  const v1::Status& status = target->instance.status();
  Print(arguments.Has("json")
            ? JsonLine(status)
            : Cat(Overview(status), Workers(status), Calls(status), Latencies(status)));
  return kExitDone;
}

}  // namespace

Command StatusCommand() {
  return {.name = "status",
          .usage = "[TARGET] [--json]",
          .summary = "Show an instance's workers, calls and counters",
          .options = {kJsonOption},
          .most_operands = 1,
          .run = RunStatus};
}

}  // namespace understudy
