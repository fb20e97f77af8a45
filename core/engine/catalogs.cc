#include "core/engine/catalogs.h"

#include <algorithm>

#include "core/engine/answers.h"
#include "core/engine/memory.h"
#include "core/engine/snapshots.h"

namespace understudy {
namespace {

void AskForNextPage(StepContext& step, Worker& worker, Listing& listing, Purpose purpose) {
  if (const std::optional<std::string> cursor = listing.TakeNextPage()) {
    worker.asked.Forget(purpose);  // The late page of a listing that was given up.
    step.Ask(worker, purpose, listing.method(), step.engine.session.dialect().Params(*cursor));
  }
}

void WarnOfNewFaults(StepContext& step, const Catalog& tools) {
  const SharedCatalog& known = step.engine.published.tools();
  for (const std::string& fault : tools.faults()) {
    if (known && known->faults().contains(fault)) continue;
    step.Log(Occurrence::kWarning, Cat(fault, "; its calls are never repeated"));
  }
  const ContractOverrides& overrides = step.settings.overrides;
  const std::vector<std::string> told =
      known ? UnmatchedPatterns(overrides, known->Names()) : std::vector<std::string>();
  for (const std::string& warning : UnmatchedPatterns(overrides, tools.Names())) {
    if (std::ranges::count(told, warning) == 0) step.Log(Occurrence::kWarning, warning);
  }
}

bool HearsOfChangedTools(const Engine& engine) {
  return std::ranges::any_of(engine.restore_log.Requests(RestoreLog::Kind::kListen),
                             [](const Frame& listen) {
                               return listen->body["notifications"][kTools.listen_flag].is_true();
                             });
}

}  // namespace

void RefreshCatalogs(StepContext& step, Worker& worker) {
  const Session& session = step.engine.session;
  if (!session.live() || step.engine.holdoff.active()) return;
  if (session.dialect().needs_discovery() && worker.TakeTurnToDiscover()) {
    step.Ask(worker, Purpose::kDiscovery, Method::kDiscover, session.dialect().Params());
  }
  if (session.has_tools()) AskForNextPage(step, worker, worker.tools, Purpose::kTools);
  if (session.has_prompts()) AskForNextPage(step, worker, worker.prompts, Purpose::kPrompts);
}

bool HasFreshCatalogs(const Engine& engine, const Worker& worker) {
  const Session& session = engine.session;
  // Prompts are listed only to be compared, so a server that never lists them is not waited for.
  return !session.live() ||
         ((!session.has_tools() || worker.tools.settled()) &&
          (!session.has_prompts() || !engine.published.prompts() || worker.prompts.settled()));
}

void OnListed(StepContext& step, Worker& worker, const Listing& listing) {
  const bool of_tools = listing.method() == Method::kToolsList;
  if (listing.catalog()) worker.OnAbleToAnswer(listing.method());
  if (listing.catalog()) worker.health.OnListed(listing.method());
  if (of_tools && listing.catalog()) step.engine.unjudged.OnToolsListed(listing.catalog());
  if (of_tools && listing.catalog() && listing.current())
    worker.exposure.OnListed(*listing.catalog());
  if (!worker.active() || !listing.catalog()) return;
  if (of_tools) JudgeUnlisted(step, worker);
  if (of_tools) WarnOfNewFaults(step, *listing.catalog());
  if (of_tools && worker.TakeMissedNews() &&
      !Compare(step.engine.published.tools(), listing.catalog()).empty())
    Announce(step, kTools);
  step.engine.published.Publish(listing);
  LearnList(step, worker, listing);
  if (!of_tools || !step.engine.published.TakeClientsLack()) return;
  step.engine.stand_in.End();
  Announce(step, kTools);
}

std::optional<Instant> RefreshIfExpired(StepContext& step, Worker& worker, const Safety& safety) {
  const Engine& engine = step.engine;
  // A remote server is asked only once a call has been cut, or each read would cost two requests.
  if (engine.settings.remote || !Is<Dialect::Modern>(engine.session.dialect().era()) ||
      !safety.listed() || safety.repeat() == Safety::Repeat::kNever ||
      safety.contract().comes_from_an_option() || worker.tools.WasFreshAt(step.now) ||
      HearsOfChangedTools(engine)) {
    return std::nullopt;
  }
  if (worker.tools.awaits_outdated_list()) return Instant::max();
  worker.tools.Refresh();
  AskForNextPage(step, worker, worker.tools, Purpose::kTools);
  return step.now;
}

void OnDiscovered(StepContext& step, Worker& worker, const Frame& response) {
  if (worker.candidate() == nullptr)
    step.engine.session.LearnCapabilities(Method::kDiscover, response);
  if (response->kind != FrameKind::kResult) return;
  worker.OnDiscovered(response);
  if (Is<Dialect::Modern>(step.engine.session.dialect().era()))
    worker.OnAbleToAnswer(Method::kDiscover);
  if (!worker.active()) return;
  step.engine.published.PublishDiscovery(response);
  LearnOpening(step, Method::kDiscover, response);
}

}  // namespace understudy
