#include "core/engine/routing/guard.h"

#include "core/base/text.h"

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

}  // namespace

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
                             DescribeRestart(engine, engine.guard.restart(), /*with_loss=*/true));
}

std::string DescribeRestart(const Engine& engine, const std::string& how, bool with_loss) {
  // A worker that clients share has had the calls of others.
  return Cat(DescribeRestart(how), WhatWasRestored(engine.restore_log),
             with_loss ? engine.guard.DescribeLoss(!engine.settings.private_output) : "");
}

}  // namespace understudy
