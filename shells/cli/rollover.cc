#include <algorithm>

#include "core/base/release.h"
#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"

namespace understudy {
namespace {

using Response = v1::RolloverResponse;

std::string Verdict(const Response& response) {
  switch (response.outcome()) {
    case Response::OUTCOME_ACTIVATED:
      return Paint(Cat("activated: generation ", ShortGeneration(response.generation())),
                   Tone::kGood);
    case Response::OUTCOME_DEFERRED:
      return Paint(Cat("deferred: ", response.blocker()), Tone::kBusy) +
             "\n  It follows by itself when that ends; --force does not wait.";
    default:
      return Paint(Cat("rejected: ", response.reason()), Tone::kBad) +
             Cat("\n  `understudy logs ", response.pid(),
                 "` shows what the server or its build printed.");
  }
}

// Unspecified if the instance could not be asked.
Response::Outcome RollOver(const Instance& instance, const Arguments& arguments) {
  const bool json = arguments.Has("json");
  const std::string title =
      Cat(instance.name().empty() ? "?" : instance.name(), " (pid ", instance.pid(), ")");
  absl::StatusOr<Response> response = absl::UnavailableError(instance.problem());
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
    return Response::OUTCOME_UNSPECIFIED;
  }
  Print(json ? JsonLine(*response) : Cat("  ", Verdict(*response), "\n"));
  return response->outcome();
}

int RollOverAll(const Arguments& arguments) {
  absl::StatusOr<v1::InstanceList> list = ListInstances();
  if (!list.ok()) return Complain(kExitFailed, list.status());
  KeepMatches(*list, arguments.FirstOperand());
  if (list->instances().empty() && !arguments.operands.empty())
    return Complain(kExitFailed, Cat("no running instance is named '", arguments.operands[0],
                                     "'; see `understudy ps`"));
  int activated = 0;
  int untried = list->instances_size();
  for (const Instance& instance : list->instances()) {
    const Response::Outcome outcome = RollOver(instance, arguments);
    --untried;
    activated += outcome == Response::OUTCOME_ACTIVATED ? 1 : 0;
    if (outcome == Response::OUTCOME_REJECTED) break;
  }
  if (!arguments.Has("json")) {
    Print(Cat(activated, " of ", Count(list->instances_size(), "instance"), " rolled over",
              untried > 0 ? Cat("; ", untried, " not tried, after the rejection") : "", "\n"));
  }
  return activated == list->instances_size() ? kExitDone : kExitFailed;
}

int RunRollover(const Arguments& arguments) {
  if (arguments.Has("all")) return RollOverAll(arguments);
  const absl::StatusOr<Instance> instance = FindInstance(arguments.FirstOperand());
  if (!instance.ok()) return Complain(kExitFailed, instance.status());
  return RollOver(*instance, arguments) == Response::OUTCOME_ACTIVATED ? kExitDone : kExitFailed;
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

}  // namespace understudy
