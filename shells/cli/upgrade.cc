#include <algorithm>

#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"
#include "shells/cli/table.h"

namespace understudy {
namespace {

using Upgraded = v1::UpgradeResponse;

constexpr std::string_view kHubRole = "hub, ";

std::string VerdictOn(const Upgraded& response, bool is_hub) {
  const std::string version = Printable(response.product_version());
  switch (response.outcome()) {
    case Upgraded::OUTCOME_CURRENT:
      return Cat("already runs what is installed (", version, ")");
    case Upgraded::OUTCOME_UPGRADED:
      return Paint("upgraded", Tone::kGood) + (is_hub ? "; its server starts anew" : "");
    case Upgraded::OUTCOME_DEFERRED:
      return Paint(Cat("deferred: ", response.reason()), Tone::kBusy) +
             "; it follows by itself when that ends";
    default:
      return Paint(Cat("rejected: ", response.reason()), Tone::kBad);
  }
}

// Returns whether it now runs what is installed.
bool UpgradeOne(const Instance& instance, std::string_view role, const Arguments& arguments) {
  const std::string title = Printable(Cat(instance.name().empty() ? "?" : instance.name(), " (",
                                          role, "pid ", instance.pid(), ")"));
  const absl::StatusOr<Upgraded> response =
      instance.has_status() ? RequestUpgrade(instance) : absl::UnavailableError(instance.problem());
  if (!response.ok()) {
    Complain(kExitFailed, Cat(title, ": ", std::string(response.status().message())));
    return false;
  }
  Print(arguments.Has("json") ? JsonLine(*response)
                              : Cat(title, ": ", VerdictOn(*response, role == kHubRole), "\n"));
  return response->outcome() == Upgraded::OUTCOME_CURRENT ||
         response->outcome() == Upgraded::OUTCOME_UPGRADED;
}

// A hub's windows go first: they show that the new program runs, and will start the next hub.
bool UpgradeWithWindows(const Instance& instance, const v1::InstanceList& windows,
                        const Arguments& arguments) {
  bool all_are = true;
  std::string_view role;
  for (const Instance& window : windows.instances()) {
    if (std::ranges::count(window.status().workers(), instance.pid(), &v1::WorkerStatus::pid) == 0)
      continue;
    all_are &= UpgradeOne(window, "window, ", arguments);
    role = kHubRole;
  }
  if (all_are) return UpgradeOne(instance, role, arguments);
  Complain(kExitFailed,
           Cat("their hub, pid ", instance.pid(), ", stays until they have been upgraded"));
  return false;
}

int RunUpgrade(const Arguments& arguments) {
  absl::StatusOr<v1::InstanceList> chosen =
      arguments.Has("all") ? ListInstances() : v1::InstanceList();
  if (!chosen.ok()) return Complain(kExitFailed, chosen.status());
  if (!arguments.Has("all")) {
    const absl::StatusOr<Instance> instance = FindInstance(arguments.FirstOperand());
    if (!instance.ok()) return Complain(kExitFailed, instance.status());
    *chosen->add_instances() = *instance;
  }
  const std::string name = arguments.Has("all") ? arguments.FirstOperand() : "";
  KeepMatches(*chosen, name);
  if (chosen->instances().empty())
    return name.empty() ? Complain(kExitDone, "no instance is running")
                        : Complain(kExitFailed, Cat("no instance is called '", name, "'"));
  const v1::InstanceList windows = ListWindows().value_or(v1::InstanceList());
  bool all_are = true;
  for (const Instance& instance : chosen->instances())
    all_are &= UpgradeWithWindows(instance, windows, arguments);
  return all_are ? kExitDone : kExitFailed;
}

}  // namespace

Command UpgradeCommand() {
  return {.name = "upgrade",
          .usage = "[TARGET | --all [NAME]] [--json]",
          .summary = "Move a running instance to the understudy that is now installed",
          .options = {{"all", "", "Every instance (of that name)"}, kJsonOption},
          .most_operands = 1,
          .run = RunUpgrade};
}

}  // namespace understudy
