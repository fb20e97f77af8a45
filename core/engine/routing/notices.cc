#include "core/engine/routing/notices.h"

#include "core/wire/compose.h"

namespace understudy {
namespace {

std::string WhyStale(const Engine& engine, const Worker& worker) {
  if (!worker.active()) return "The call began before the saved code was loaded.";
  if (!engine.rollover.blocker().empty()) {
    return Cat("The saved code is waiting to be loaded: ", engine.rollover.blocker(), ".");
  }
  if (engine.rollover.in<rollover::Building>()) return "The build is still running.";
  const std::optional<Rejection>& rejection = engine.generations.last_rejection();
  if (engine.rollover.under_way() || !rejection) return "The saved code has not been loaded yet.";
  return Cat("The saved code was rejected: ", rejection->reason, ".",
             rejection->output.empty() ? "" : "\nLast output:\n", rejection->output);
}

}  // namespace

void AppendNotices(StepContext& step, const Worker& worker, const Call& call, const Frame& result,
                   Splice& splice) {
  Engine& engine = step.engine;
  const bool crashed = engine.notices.has_crash() && worker.active();
  const bool stale = step.settings.watches && engine.generations.IsStale(worker.generation);
  const bool ran_twice = call.may_have_run() && engine.SafetyOf(call.request, worker).repeat() ==
                                                    Safety::Repeat::kUnlessOverlapped;
  if (!step.settings.notices || !(crashed || ran_twice || stale || engine.notices.has_loop()))
    return;
  const JsonView content = result->body["content"];
  if (!content.is_array()) return;
  std::string notice = "[understudy]";
  if (crashed) {
    notice += Cat(" The server ", engine.notices.TakeCrash(),
                  " and was restarted. What it held in memory is gone.");
  }
  if (ran_twice) {
    notice +=
        " The server was lost during this call, so the call ran twice. This is the second "
        "result: the first run may already have made the change.";
  }
  if (stale)
    notice += Cat(" This result came from older code than is saved. ", WhyStale(engine, worker));
  if (engine.notices.has_loop()) {
    notice +=
        Cat(" Changes of ", engine.notices.TakeLoop(),
            " during a reload are now ignored, because the server or its build seems to write it.");
  }
  splice.Append(content, TextBlock(notice));
}

}  // namespace understudy
