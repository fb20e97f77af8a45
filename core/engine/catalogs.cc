#include "core/engine/catalogs.h"

#include <algorithm>
#include <string>

#include "core/engine/answers.h"
#include "core/engine/session_state.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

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

void AdvanceCatalogs(StepContext& step) {
  if (Worker* active = step.engine.workers.active()) RefreshCatalogs(step, *active);
}

void ExpireCatalogs(StepContext& step) {
  if (Worker* active = step.engine.workers.active()) {
    active->tools.OnTick(step.now);
    active->prompts.OnTick(step.now);
  }
}

Deadline CatalogDeadline(const Engine& engine) {
  const Worker* active = engine.workers.active();
  return active != nullptr ? Earliest(active->tools.deadline(), active->prompts.deadline())
                           : Deadline();
}

bool AreCatalogsQuiet(const Engine& engine, const Worker& active) {
  const Session& session = engine.session;
  const auto is_quiet = [](const Listing& listing) {
    return listing.settled() && !listing.wants_refresh();
  };
  return !session.dialect().needs_discovery() && (!session.has_tools() || is_quiet(active.tools)) &&
         (!session.has_prompts() || is_quiet(active.prompts));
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
  if (of_tools && listing.catalog()) {
    listing.current() ? worker.exposure.OnListed(*listing.catalog())
                      : worker.exposure.OnOutdatedList(*listing.catalog());
  }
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

namespace {

constexpr ByteCount kLargestSnapshot = Mebibytes(2);

void LoadIfDue(StepContext& step) {
  Snapshots& snapshots = step.engine.snapshots;
  if (step.settings.remembers && snapshots.TakeTurnToLoad())
    step.actions.emplace_back(action::LoadSnapshot{snapshots.key()});
}

bool Learns(const Engine& engine) {
  return engine.settings.remembers && !engine.snapshots.key().empty();
}

// A later session begins with a worker that no call has changed.
bool LearnsList(Engine& engine, const Worker& worker, Method listing) {
  return Learns(engine) &&
         (!worker.exposure.has_tool_call() || engine.snapshots.learned().Find(listing) == nullptr);
}

// Half a snapshot must not replace a whole one.
void SaveIfWhole(StepContext& step) {
  Engine& engine = step.engine;
  Snapshot& learned = engine.snapshots.learned();
  const auto has = [&](Method method) { return learned.Find(method) != nullptr; };
  const Dialect& dialect = engine.session.dialect();
  if (!(has(Method::kInitialize) || has(Method::kDiscover)) ||
      (dialect.Declares(kTools) && !has(Method::kToolsList)) ||
      (dialect.Declares(kPrompts) && !has(Method::kPromptsList))) {
    return;
  }
  SharedText line = learned.Text();
  if (line.size() > kLargestSnapshot.value) {
    line = {};
    learned = {};  // With its opening, so that this session saves no more.
  }
  step.actions.emplace_back(action::SaveSnapshot{engine.snapshots.key(), std::move(line)});
}

bool IsRefusal(const Frame& response) {
  const double code = response->body["code"].Number().value_or(0);
  // Older servers check a request against their schema, or for a handshake, before its method.
  return response->kind == FrameKind::kError &&
         (code == kMethodNotFound || code == kInvalidParams || code == kInvalidRequest);
}

}  // namespace

void ChooseSnapshot(StepContext& step, const Frame& request) {
  Engine& engine = step.engine;
  engine.stand_in.OnRequest(step.now);
  if (engine.stand_in.active() && engine.session.live()) return;
  if (engine.snapshots.SetKey(SnapshotKey(request), step.now)) engine.stand_in.DropScript();
  LoadIfDue(step);
}

void OnSnapshotLoaded(StepContext& step, const event::SnapshotLoaded& loaded) {
  step.engine.snapshots.OnLoaded({Snapshot::From(loaded.line), loaded.age});
  LoadIfDue(step);
}

void LearnFromAnswer(StepContext& step, const Worker& worker, const Frame& request,
                     const Frame& response) {
  const Method method = request->method;
  if (!Learns(step.engine)) return;
  if (method == Method::kDiscover && IsRefusal(response) && !step.engine.stand_in.over()) {
    Snapshot refusal;
    refusal.Set(method, response);
    step.actions.emplace_back(action::SaveSnapshot{SnapshotKey(request), refusal.Text()});
  } else if (method == Method::kInitialize) {
    if (SnapshotKey(request) == step.engine.snapshots.key()) LearnOpening(step, method, response);
  } else if (IsListing(method) && LearnsList(step.engine, worker, method) &&
             !request->body["cursor"].is_string()) {
    Snapshot& learned = step.engine.snapshots.learned();
    const JsonView entries = response->body[EntriesMember(method)];
    // Tools and prompts come through LearnList, with all their pages.
    const bool is_whole = &ListOf(method) == &kResources && entries.is_array() &&
                          !response->body["nextCursor"].is_string();
    if (IsRefusal(response) ? learned.Set(method, response)
                            : is_whole && learned.SetList(method, entries.text()))
      SaveIfWhole(step);
  }
}

void LearnOpening(StepContext& step, Method method, const Frame& result) {
  Snapshots& snapshots = step.engine.snapshots;
  if (Learns(step.engine) && snapshots.key().starts_with(NameOf(method)) &&
      snapshots.learned().Set(method, result))
    SaveIfWhole(step);
}

void LearnList(StepContext& step, const Worker& worker, const Listing& listing) {
  if (LearnsList(step.engine, worker, listing.method()) &&
      step.engine.snapshots.learned().SetList(listing.method(),
                                              JsonArray(listing.catalog()->Definitions()))) {
    SaveIfWhole(step);
  }
}

void ForgetSnapshots(StepContext& step) {
  if (!step.settings.remembers) return;
  for (std::string& key : step.engine.snapshots.Keys())
    step.actions.emplace_back(action::SaveSnapshot{std::move(key), {}});
}

}  // namespace understudy
