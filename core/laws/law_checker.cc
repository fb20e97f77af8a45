#include "core/laws/law_checker.h"

#include <utility>

#include "core/laws/bookkeeper.h"
#include "core/laws/laws.h"

namespace understudy::laws {

struct LawChecker::Parts {
  Ledger ledger;
  std::vector<Violation> violations;
  std::vector<std::unique_ptr<Law>> laws;
  Bookkeeper bookkeeper{ledger, laws};
};

LawChecker::LawChecker(Settings settings) : parts_(std::make_unique<Parts>()) {
  parts_->ledger.settings = std::move(settings);
  for (const auto make : {OneAnswer, NoUnauthorisedRepeat, HonestFailure, FrameProvenance,
                          CallbackProvenance, WholeRestoration, ToldFirst, Checkpointing, Order,
                          OnStop, LastKnownGood, OneWriter, Bounds, Progress}) {
    parts_->laws.push_back(make(parts_->ledger, parts_->violations));
  }
}

LawChecker::~LawChecker() = default;

std::vector<Violation> LawChecker::Check(const Event& event, std::span<const Action> actions,
                                         Deadline deadline) {
  parts_->bookkeeper.Record(event, actions, deadline);
  return std::exchange(parts_->violations, {});
}

std::vector<Violation> LawChecker::CheckAtRest() {
  for (const std::unique_ptr<Law>& law : parts_->laws) law->OnRest();
  return std::exchange(parts_->violations, {});
}

}  // namespace understudy::laws
