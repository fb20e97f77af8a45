#include "core/engine/routing/notices.h"

#include <algorithm>
#include <string>

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/mcp/notice_member.h"

namespace understudy {
namespace {

using GuardedKind = LossGuard::Request::Kind;

std::optional<GuardedKind> KindOf(const Frame& request, const Safety& safety) {
  if (request->method == Method::kToolsCall)
    return safety.may_write() ? GuardedKind::kToolWrite : GuardedKind::kToolRead;
  if (request->method == Method::kResourcesRead || safety.access() == Access::kUndeclaredWrite)
    return GuardedKind::kOfTheHost;
  return std::nullopt;
}

std::string WhatWasRestored(const RestoreLog& restore_log) {
  const bool journal = restore_log.usage(RestoreLog::Kind::kJournal).entries > 0;
  const bool checkpoint = restore_log.usage(RestoreLog::Kind::kCheckpoint).entries > 0;
  if (!journal && !checkpoint) return {};
  return Cat(", except what its ", journal ? "journaled " : "", journal && checkpoint ? "and " : "",
             checkpoint ? "checkpointed " : "", "tools had set up");
}

// Without a final full stop. `how` continues "The server".
std::string TellOfRestart(const Engine& engine, const std::string& how, bool with_loss) {
  // A worker that clients share has had the calls of others.
  return Cat(DescribeRestart(how), WhatWasRestored(engine.restore_log),
             with_loss ? engine.guard.DescribeLoss(!engine.settings.private_output) : "");
}

std::string WhyStale(const Engine& engine, const Worker& worker) {
  if (!engine.generations.IsStale(worker.generation))
    return Cat(*engine.loop_guard.restless(), " keeps changing, and is loaded only once it rests.");
  if (!worker.active()) return "The call began before the saved code was loaded.";
  if (!engine.rollover.blocker().empty()) {
    return Cat("The saved code is waiting to be loaded: ", engine.rollover.blocker(), ".");
  }
  if (engine.rollover.in<rollover::Building>()) return "The build is still running.";
  const std::optional<Rejection>& rejection = engine.generations.last_rejection();
  if (engine.rollover.under_way() || !rejection) return "A rollover is under way.";
  return Cat(worker.predates_save() ? "The saved code was rejected: "
                                    : "The server was started from what was on disk after ",
             rejection->reason, ".", rejection->output.empty() ? "" : "\nLast output:\n",
             rejection->output);
}

std::string DescribeChange(std::string_view how, const std::vector<std::string>& tools) {
  constexpr size_t kMostNamed = 20;
  if (tools.empty()) return {};
  std::string text = Cat(" Tools ", how, ": ");
  for (size_t at = 0; at < std::min(tools.size(), kMostNamed); ++at)
    text += Cat(at == 0 ? "" : ", ", Abridge(tools[at], 100));
  return Cat(
      text, tools.size() > kMostNamed ? Cat(" and ", tools.size() - kMostNamed, " more") : "", ".");
}

std::string TakeNotice(Engine& engine, const Worker& worker, bool ran_twice, Staleness staleness) {
  std::string notice;
  if (const auto how = worker.active() ? engine.notices.TakeRestart() : std::nullopt) {
    notice +=
        Cat(" ", TellOfRestart(engine, *how, engine.guard.up()), ". This call ran afterwards.");
    engine.guard.OnListShown(engine.now());
  }
  if (const SharedCatalog before = worker.active() ? engine.notices.TakeToolsBefore() : nullptr) {
    const Catalog::Difference tools = Compare(before, engine.published.tools());
    notice += DescribeChange("added", tools.added) + DescribeChange("changed", tools.changed) +
              DescribeChange("removed", tools.removed);
  }
  if (const auto instructions = engine.notices.TakeInstructions()) {
    notice += Cat(
        " The server's instructions at the start of this session were incomplete or out of date. ",
        instructions->empty() ? "It now has none." : Cat("They are now:\n", *instructions, "\n"));
  }
  if (const auto went_back = worker.active() ? engine.notices.TakeWentBack() : std::nullopt)
    notice += Cat(" ", *went_back);
  if (ran_twice) {
    notice +=
        " The server was lost during this call, so the call ran twice. This is the second result: "
        "the first run may already have made the change.";
  }
  if (const auto ignored = engine.notices.TakeIgnored()) notice += Cat(" ", *ignored);
  if (staleness != Staleness::kCurrent) {
    notice += Cat(" This result ", staleness == Staleness::kStale ? "came" : "may have come",
                  " from older code than is saved. ", WhyStale(engine, worker));
  }
  return notice;
}

// Of a tool that was never listed, the client may know a schema that we do not.
bool ToolAdmitsNotice(const Engine& engine, const Worker& worker, const std::string& tool) {
  for (const SharedCatalog* tools : {&worker.tools.last_whole(), &engine.published.tools()}) {
    if (const Catalog::Entry* entry = *tools ? (*tools)->Find(tool) : nullptr)
      return AdmitsNotice(JsonView(entry->definition.view()));
  }
  return false;
}

}  // namespace

Staleness StalenessOf(const Engine& engine, const Worker& worker) {
  if (engine.generations.IsStale(worker.generation))
    return worker.predates_save() ? Staleness::kStale : Staleness::kDoubtful;
  return engine.loop_guard.restless() != nullptr ? Staleness::kDoubtful : Staleness::kCurrent;
}

SharedText WithNotices(StepContext& step, const Worker& worker, const Call& call,
                       const Frame& response) {
  Engine& engine = step.engine;
  const Staleness staleness =
      step.settings.develops() ? StalenessOf(engine, worker) : Staleness::kCurrent;
  const bool ran_twice =
      call.life.may_have_run() &&
      engine.SafetyOf(call.request, worker).repeat() == Safety::Repeat::kUnlessOverlapped;
  if (!step.settings.notices || response->kind != FrameKind::kResult ||
      (engine.notices.empty() && !ran_twice && staleness == Staleness::kCurrent)) {
    return response.text();
  }
  const bool admits = ToolAdmitsNotice(engine, worker, call.request->tool);
  const std::string news =
      HasRoomForNotice(response, admits) ? TakeNotice(engine, worker, ran_twice, staleness) : "";
  return news.empty() ? response.text() : WithNotice(response, admits, news);
}

bool AwaitsRepeatedSetup(const Engine& engine, const Call& call, const Worker& active) {
  const std::optional<LossGuard::Repeat>& repeat = engine.guard.repeat();
  const RunningCall* running = repeat ? engine.in_flight.Find(repeat->id) : nullptr;
  if (running == nullptr || running->call.arrival != repeat->arrival || !call.is_request())
    return false;
  const std::optional<GuardedKind> kind =
      KindOf(call.request, engine.SafetyOf(call.request, active));
  return kind && (kind != GuardedKind::kToolRead || engine.guard.bars_reads());
}

std::optional<Failure> ApplyGuard(StepContext& step, const Call& call, const Safety& safety) {
  Engine& engine = step.engine;
  if (!engine.guard.Concerns(call.arrival)) return std::nullopt;
  const std::optional<GuardedKind> kind = KindOf(call.request, safety);
  if (!kind) return std::nullopt;
  switch (engine.guard.Judge({*kind, Gist::Of(call.request), call.arrival, call.arrived_at},
                             call.request->id, step.now)) {
    case LossGuard::Verdict::kRunForLackOfRetries:
      step.Log(Occurrence::kWarning,
               "letting calls through, though the client has retried none that was refused for "
               "lost state; add --stateless if the server keeps nothing in memory that matters");
      return std::nullopt;
    case LossGuard::Verdict::kRun:
      // From here on the calls behind it wait for it.
      if (engine.guard.repeat() && engine.guard.repeat()->arrival == call.arrival)
        engine.queue.RestartWaits(step.now);
      return std::nullopt;
    case LossGuard::Verdict::kRefuse:
      break;
  }
  if (kind != GuardedKind::kOfTheHost) engine.notices.TakeRestart();
  return Failure::NotStarted(Failure::Reason::kStateLost,
                             TellOfRestart(engine, engine.guard.restart(), /*with_loss=*/true));
}

void OnSessionResumed(StepContext& step) {
  Engine& engine = step.engine;
  const std::string how =
      "was restarted, without this session's resource subscriptions and log level";
  engine.notices.OnCrash(how);
  // Nothing tells what the session had called.
  if (engine.published.tools() && !CanBeShared(*engine.published.tools(), step.settings)) {
    step.Log(Occurrence::kContextLost,
             "the session was taken up without whatever its calls had set up");
    engine.guard.OnSetupsLost({.incomplete = true, .exact = false});
    engine.guard.OnRestart(how);
  }
  for (const ListKind& list : {kTools, kPrompts, kResources}) Announce(step, list);
}

}  // namespace understudy
