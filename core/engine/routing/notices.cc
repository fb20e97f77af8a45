#include "core/engine/routing/notices.h"

#include <string>

#include "core/base/text.h"
#include "core/engine/routing/guard.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/mcp/notice_member.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

std::string WhyStale(const Engine& engine, const Worker& worker) {
  if (!engine.generations.IsStale(worker.generation))
    return Cat(*engine.loop_guard.restless(), " keeps changing, and is loaded only once it rests.");
  if (!worker.active()) return "The call began before the saved code was loaded.";
  if (!engine.rollover.blocker().empty()) {
    return Cat("The saved code is waiting to be loaded: ", engine.rollover.blocker(), ".");
  }
  if (engine.rollover.in<rollover::Building>()) return "The build is still running.";
  const std::optional<Rejection>& rejection = engine.generations.last_rejection();
  if (engine.rollover.under_way() || !rejection) return "A reload is under way.";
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
        Cat(" ", DescribeRestart(engine, *how, engine.guard.up()), ". This call ran afterwards.");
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
  const bool ran_twice = call.may_have_run() && engine.SafetyOf(call.request, worker).repeat() ==
                                                    Safety::Repeat::kUnlessOverlapped;
  if (!step.settings.notices || response->kind != FrameKind::kResult ||
      (engine.notices.empty() && !ran_twice && staleness == Staleness::kCurrent)) {
    return response.text();
  }
  const bool admits = ToolAdmitsNotice(engine, worker, call.request->tool);
  const std::string news =
      HasRoomForNotice(response, admits) ? TakeNotice(engine, worker, ran_twice, staleness) : "";
  return news.empty() ? response.text() : WithNotice(response, admits, news);
}

}  // namespace understudy
