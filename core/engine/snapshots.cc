#include "core/engine/snapshots.h"

#include <string>

#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy {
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
