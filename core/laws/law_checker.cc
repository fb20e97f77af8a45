#include "core/laws/law_checker.h"

#include <utility>

#include "core/laws/laws.h"

namespace understudy::laws {

LawChecker::LawChecker(Settings settings) {
  ledger_.settings = std::move(settings);
  for (const auto make : {OneAnswer, NoUnauthorisedRepeat, HonestFailure, FrameProvenance,
                          CallbackProvenance, WholeRestoration, ToldFirst, Checkpointing, Order,
                          OnStop, LastKnownGood, OneWriter, Bounds, Progress}) {
    laws_.push_back(make(ledger_, violations_));
  }
}

std::vector<Violation> LawChecker::Check(const Event& event, std::span<const Action> actions,
                                         Deadline deadline) {
  bookkeeper_.Record(event, actions, deadline);
  return std::exchange(violations_, {});
}

std::vector<Violation> LawChecker::CheckAtRest() {
  for (const std::unique_ptr<Law>& law : laws_) law->OnRest();
  return std::exchange(violations_, {});
}

}  // namespace understudy::laws
