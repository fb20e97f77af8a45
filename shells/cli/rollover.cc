// `rollover` and `upgrade`: moving an instance to new code, its server's or our own.

#include <algorithm>

#include "core/base/release.h"
#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"
#include "shells/cli/table.h"

namespace understudy {
namespace {

using RolledOver = v1::RolloverResponse;
using Upgraded = v1::UpgradeResponse;

constexpr std::string_view kHubRole = "hub, ";

std::string TitleOf(const Instance& instance, std::string_view role = "") {
  return Cat(instance.name().empty() ? "?" : instance.name(), " (", role, "pid ", instance.pid(),
             ")");
}

std::string VerdictOn(const RolledOver& response) {
  switch (response.outcome()) {
    case RolledOver::OUTCOME_ACTIVATED:
      return Paint(Cat("activated: generation ", ShortGeneration(response.generation())),
                   Tone::kGood);
    case RolledOver::OUTCOME_DEFERRED:
      return Paint(Cat("deferred: ", response.blocker()), Tone::kBusy) +
             "\n  It follows by itself when that ends; --force does not wait.";
    default:
      return Paint(Cat("rejected: ", response.reason()), Tone::kBad) +
             Cat("\n  `understudy logs ", response.pid(),
                 "` shows what the server or its build printed.");
  }
}

// Unspecified if the instance could not be asked.
RolledOver::Outcome RollOver(const Instance& instance, const Arguments& arguments) {
  const bool json = arguments.Has("json");
  const std::string title = TitleOf(instance);
  absl::StatusOr<RolledOver> response = absl::UnavailableError(instance.problem());
  if (instance.has_status()) {
    if (!json) Print(Paint(title, Tone::kHeading) + "\n");
    response =
        RequestRollover(instance, arguments.Has("force"), [&](const v1::LifecycleEvent& event) {
          const bool is_stage = !event.kind().starts_with("rollover_") ||
                                event.kind() == "rollover_started" ||
                                event.kind() == "rollover_stage";
          if (!json && is_stage) Print(Cat("  ", Printable(event.message()), "\n"));
        });
  }
  if (!response.ok()) {
    Complain(kExitFailed, Cat(title, ": ", std::string(response.status().message())));
    return RolledOver::OUTCOME_UNSPECIFIED;
  }
  Print(json ? JsonLine(*response) : Cat("  ", VerdictOn(*response), "\n"));
  return response->outcome();
}

int RollOverAll(const Arguments& arguments) {
  absl::StatusOr<Instances> list = ListInstances();
  if (!list.ok()) return Complain(kExitFailed, list.status());
  KeepMatches(*list, arguments.FirstOperand());
  if (list->empty() && !arguments.operands.empty())
    return Complain(kExitFailed, Cat("no running instance is named '", arguments.operands[0],
                                     "'; see `understudy ps`"));
  size_t activated = 0;
  size_t untried = list->size();
  for (const Instance& instance : *list) {
    const RolledOver::Outcome outcome = RollOver(instance, arguments);
    --untried;
    activated += outcome == RolledOver::OUTCOME_ACTIVATED ? 1 : 0;
    if (outcome == RolledOver::OUTCOME_REJECTED) break;
  }
  if (!arguments.Has("json")) {
    Print(Cat(activated, " of ", Count(list->size(), "instance"), " rolled over",
              untried > 0 ? Cat("; ", untried, " not tried, after the rejection") : "", "\n"));
  }
  return activated == list->size() ? kExitDone : kExitFailed;
}

int RunRollover(const Arguments& arguments) {
  if (arguments.Has("all")) return RollOverAll(arguments);
  const absl::StatusOr<Instance> instance = FindInstance(arguments.FirstOperand());
  if (!instance.ok()) return Complain(kExitFailed, instance.status());
  return RollOver(*instance, arguments) == RolledOver::OUTCOME_ACTIVATED ? kExitDone : kExitFailed;
}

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
  const std::string title = Printable(TitleOf(instance, role));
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
bool UpgradeWithWindows(const Instance& instance, const Instances& windows,
                        const Arguments& arguments) {
  bool all_are = true;
  std::string_view role;
  for (const Instance& window : windows) {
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
  const std::string target = arguments.FirstOperand();
  absl::StatusOr<Instances> chosen = arguments.Has("all") ? ListInstances() : Instances();
  if (!chosen.ok()) return Complain(kExitFailed, chosen.status());
  KeepMatches(*chosen, target);
  if (!arguments.Has("all")) {
    const absl::StatusOr<Instance> instance = FindInstance(target);
    if (!instance.ok()) return Complain(kExitFailed, instance.status());
    chosen->push_back(*instance);
  }
  if (chosen->empty())
    return target.empty() ? Complain(kExitDone, "no instance is running")
                          : Complain(kExitFailed, Cat("no instance is called '", target, "'"));
  const Instances windows = ListWindows().value_or(Instances());
  bool all_are = true;
  for (const Instance& instance : *chosen)
    all_are &= UpgradeWithWindows(instance, windows, arguments);
  return all_are ? kExitDone : kExitFailed;
}

}  // namespace

Command RolloverCommand() {
  return {.name = "rollover",
          .usage = "[TARGET | --all [NAME]] [--force] [--json]",
          .summary = "Move an instance to new code",
          .options = {{"all", "", "Every instance (of that name), in turn, until one rejects it"},
                      {"force", "", "Override pins, earlier rejections and the drain"},
                      kJsonOption},
          .most_operands = 1,
          .run = RunRollover};
}

Command UpgradeCommand() {
  return {.name = "upgrade",
          .usage = "[TARGET | --all [NAME]] [--json]",
          .summary = "Move a running instance to the understudy that is now installed",
          .options = {{"all", "", "Every instance (of that name)"}, kJsonOption},
          .most_operands = 1,
          .run = RunUpgrade};
}

}  // namespace understudy
