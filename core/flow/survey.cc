#include "core/flow/survey.h"

#include <algorithm>

#include "core/flow/memory.h"

namespace understudy {
namespace {

void AskForNextPage(Turn& turn, Worker& worker, Listing& listing, Purpose purpose) {
  if (const std::optional<std::string> cursor = listing.TakeNextPage()) {
    turn.Ask(worker, purpose, listing.method(), turn.books.session.dialect().Params(*cursor));
  }
}

void WarnOfNewFaults(Turn& turn, const Catalog& tools) {
  const SharedCatalog& known = turn.books.offer.tools;
  for (const std::string& fault : tools.faults()) {
    if (known && known->faults().contains(fault)) continue;
    turn.Log(Occurrence::kWarning, Cat(fault, "; its calls are never repeated"));
  }
  const ContractOverrides& overrides = turn.settings.overrides;
  const std::vector<std::string> told =
      known ? UnmatchedPatterns(overrides, known->Names()) : std::vector<std::string>();
  for (const std::string& warning : UnmatchedPatterns(overrides, tools.Names())) {
    if (std::ranges::count(told, warning) == 0) turn.Log(Occurrence::kWarning, warning);
  }
}

}  // namespace

void Survey(Turn& turn, Worker& worker) {
  const Session& session = turn.books.session;
  if (!session.live()) return;
  if (session.dialect().needs_discovery() && !worker.asked_to_discover) {
    worker.asked_to_discover = true;
    turn.Ask(worker, Purpose::kDiscovery, Method::kDiscover, session.dialect().Params());
  }
  if (session.has_tools()) AskForNextPage(turn, worker, worker.tools, Purpose::kTools);
  if (session.has_prompts()) AskForNextPage(turn, worker, worker.prompts, Purpose::kPrompts);
}

bool IsSurveyed(const Books& books, const Worker& worker) {
  const Session& session = books.session;
  // Prompts are listed only to be compared, so a server that never lists them is not waited for.
  return !session.live() ||
         ((!session.has_tools() || worker.tools.settled()) &&
          (!session.has_prompts() || !books.offer.prompts || worker.prompts.settled()));
}

void OnListed(Turn& turn, Worker& worker, const Listing& listing) {
  const bool of_tools = listing.method() == Method::kToolsList;
  if (listing.catalog() && worker.probe != Method::kDiscover) worker.probe = listing.method();
  if (of_tools && listing.catalog()) turn.books.memory.tools_seen = listing.catalog();
  if (of_tools && listing.catalog() && listing.current())
    worker.exposure.OnListed(*listing.catalog());
  if (!worker.active() || !listing.catalog()) return;
  if (of_tools) JudgeUnlisted(turn, worker);
  if (of_tools) WarnOfNewFaults(turn, *listing.catalog());
  (of_tools ? turn.books.offer.tools : turn.books.offer.prompts) = listing.catalog();
}

void OnDiscovered(Turn& turn, Worker& worker, const Frame& response) {
  if (worker.candidate() == nullptr)
    turn.books.session.LearnCapabilities(Method::kDiscover, response);
  if (response->kind != FrameKind::kResult) return;
  worker.discovery = response;
  if (Is<Dialect::Modern>(turn.books.session.dialect().era())) worker.probe = Method::kDiscover;
  if (worker.active()) turn.books.offer.discovery = response;
}

}  // namespace understudy
