#include "core/hub/sharing.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/calls/failure.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy::hub {
namespace {

constexpr Duration kLongestWaitForRoots = 5s;
constexpr size_t kMostFindings = 64;

std::string CapabilitiesIn(const Frame& initialize) {
  return Canonical(initialize->body["capabilities"].text());
}

// It is answered with `response`, and so is every other request that waits behind it.
void RefuseOpening(Member& member, const Frame& response) {
  member.opening.reset();
  for (const Frame& request : std::exchange(member.held, {}))
    member.Answer(request->id, WithId(response, request->id_text.text()));
}

}  // namespace

bool Sharing::Intercept(const Action& action) {
  if (const auto* start = std::get_if<StartSession>(&action);
      start != nullptr && !IsGroup(start->session)) {
    members_.try_emplace(start->session, out_, mail_, start->session, std::nullopt, start->shared);
    return true;
  }
  const auto* post = std::get_if<Post>(&action);
  const auto found = post != nullptr ? members_.find(post->session) : members_.end();
  if (found == members_.end()) return false;
  Member& member = found->second;
  if (const auto* input = std::get_if<event::ClientLine>(&post->what)) {
    OnLine(member, input->line);
  } else if (Is<event::SessionResumed>(post->what) && member.group != nullptr &&
             member.group->tools()) {
    member.memory.OnResumed(*member.group->tools(), plan_.settings);
  } else if (Is<event::ShutdownRequested>(post->what)) {
    Remove(member);
    Advance();
  }
  return true;
}

void Sharing::OnWindowOpened(ExchangeId window) {
  if (draining_) return out_.Add(CloseWindow{window});
  const SessionNumber number = windows_[window] = Increment(last_session_);
  members_.try_emplace(number, out_, mail_, number, window, /*is_many=*/false);
}

void Sharing::OnWindowLine(ExchangeId window, const Line& line) {
  const auto number = windows_.find(window);
  if (number == windows_.end()) return;
  Member& member = members_.at(number->second);
  if (line.text.view() == kFarewell) {
    leaving_.insert(member.number());
    return Advance();
  }
  OnLine(member, line);
}

void Sharing::OnWindowClosed(ExchangeId window) {
  if (const auto number = windows_.find(window); number != windows_.end())
    Remove(members_.at(number->second));
  Advance();
}

void Sharing::OnLine(Member& member, const Line& line) {
  member.Expect(line);
  for (const Frame& frame : FramesIn(line)) OnFrame(member, frame);
}

void Sharing::OnFrame(Member& member, const Frame& frame) {
  if (frame->kind == FrameKind::kNotification) return OnNotification(member, frame);
  if (frame.is_response()) {
    const std::optional<std::string> asker = member.TakeQuestion(frame->id);
    if (!asker) return;
    if (!asker->empty()) return member.group->Send(WithId(frame, *asker));
    const JsonView roots = frame->body["roots"];
    member.roots = roots.is_array() ? Canonical(roots.text()) : std::string(Member::kNoRoots);
    return Advance();
  }
  // A worker that hangs is found out by its own State.
  if (frame->method == Method::kPing)
    return member.Answer(frame->id, ComposeResult(frame->id_text.text(), "{}"));
  if (frame->method == Method::kInitialize) {
    if (member.group != nullptr) member.group->Leave(member);
    member.opening = frame;
    member.roots.reset();
    member.has_had_group = member.is_initialized = member.was_asked_for_roots = false;
    // What it had asked before belongs to no session.
    for (const Frame& request : std::exchange(member.held, {}))
      member.Answer(request->id, ComposeError(request->id_text.text(), kInvalidRequest,
                                              "[understudy] The session was opened again"));
  }
  const Group* const group = member.group;
  member.held.push_back(frame);
  Pump(member);
  if (!member.held.empty() || member.group != group) Advance();
}

void Sharing::OnNotification(Member& member, const Frame& notification) {
  Group* const group = member.group;
  if (notification->method == Method::kCancelled) {
    const RequestId id(notification->body["requestId"]);
    std::erase_if(member.held, [&](const Frame& request) { return request->id == id; });
    for (auto& [number, each] : groups_) each.OnCancelled(member, id);
    return member.Answer(id, std::nullopt);
  }
  if (notification->method == Method::kInitialized) {
    member.is_initialized = true;
    return Advance();
  }
  const bool changes_roots = notification->method == Method::kRootsChanged;
  if (changes_roots) {
    member.roots.reset();
    member.was_asked_for_roots = false;
  }
  if (group == nullptr || !group->ready()) return;
  if (!changes_roots || group->members().size() == 1) group->Send(notification.text());
  if (!changes_roots) return;
  if (group->members().size() == 1) group->ForgetRoots();
  Advance();
}

void Sharing::Remove(Member& member) {
  for (auto& [number, group] : groups_) group.Forget(member);
  if (member.group != nullptr) member.group->Leave(member);
  member.SayGoodbye();
  if (const std::optional<ExchangeId> window = member.window()) windows_.erase(*window);
  leaving_.erase(member.number());
  members_.erase(member.number());
}

void Sharing::OnStep(SessionNumber number, const std::vector<understudy::Action>& actions) {
  Group& group = groups_.at(number);
  const bool was_opened = group.opened().has_value();
  group.OnStep(actions);
  bool has_changed = group.opened().has_value() != was_opened ||
                     (group.uses_roots() && !group.roots()) || !leaving_.empty();
  for (const understudy::Action& action : actions) {
    const auto* log = std::get_if<action::Log>(&action);
    if (log == nullptr || log->occurrence != Occurrence::kWorkerLost || !group.is_trial()) continue;
    EndTrial(group);
    has_changed = true;
  }
  if (group.opened() && !group.ready() && !group.link().closing()) {
    if (!IsFailure(*group.opened()) && !group.is_trial()) refusal_ = group.opened();
    for (Member* member : group.members()) {
      if (member->opening && !member->is_initialized) RefuseOpening(*member, *group.opened());
    }
    group.is_trial() ? EndTrial(group) : OnEnded(number);
  }
  if (!actions.empty() && Is<action::Exit>(actions.back())) {
    OnEnded(number);
    groups_.erase(number);
    if (groups_.empty()) findings_.clear();
    has_changed = true;
  }
  if (has_changed) Advance();
}

void Sharing::OnTools(SessionNumber number, const SharedCatalog& tools) {
  Group& group = groups_.at(number);
  group.OnTools(tools);
  if (group.is_trial()) EndTrial(group);
  Advance();
}

// Those who count on it end with it, as they would with a worker of their own.
void Sharing::OnEnded(SessionNumber number) {
  Group& group = groups_.at(number);
  const bool was_refused = group.opened() && !group.ready();
  if (group.is_trial()) EndTrial(group);
  if (was_refused) group.link().Close("the server has not opened the session");
  group.OnEnded();
  while (!group.members().empty()) {
    Member& member = *group.members().back();
    was_refused && !member.opening ? group.Leave(member) : Remove(member);
  }
}

void Sharing::OnNewCode() {
  refusal_.reset();
  findings_.clear();
  Advance();
}

void Sharing::Drain() {
  draining_ = true;
  while (!windows_.empty()) Remove(members_.at(windows_.begin()->second));
  Advance();
}

std::vector<SessionLink*> Sharing::Links() {
  std::vector<SessionLink*> links;
  links.reserve(groups_.size());
  for (auto& [number, group] : groups_) links.push_back(&group.link());
  return links;
}

bool Sharing::has_calls() const {
  return std::ranges::any_of(groups_, [](const auto& entry) { return entry.second.has_calls(); });
}

void Sharing::Advance() {
  for (const SessionNumber number : std::set(leaving_)) {
    if (Member& member = members_.at(number); !member.awaits_answers()) Remove(member);
  }
  // A handshake goes first, since the others can join its group. One member may settle the roots
  // for which an earlier one waits.
  for (const bool shakes_hands : {true, false, true}) {
    for (auto& [number, member] : members_) {
      if (member.opening.has_value() == shakes_hands) Pump(member);
    }
  }
  deadline_.reset();
  const auto await = [&](Deadline deadline) {
    if (!IsDue(deadline, out_.now())) KeepEarliest(deadline_, deadline);
    return IsDue(deadline, out_.now());
  };
  for (const auto& [number, member] : members_) await(member.roots_due);
  for (const auto& [capabilities, finding] : findings_) await(finding.latest);
  for (auto& [number, group] : groups_) {
    if (group.link().closing() || !group.members().empty()) continue;
    const Timeout unused = group.is_trial() ? kDefaultStartupTimeout : plan_.session_timeout;
    if (draining_ || await(After(group.link().used_at(), unused)))
      group.link().Close("it has no client left");
  }
}

void Sharing::Pump(Member& member) {
  if (member.group == nullptr && (!member.held.empty() || member.is_initialized)) Place(member);
  if (member.group == nullptr || !member.group->ready()) return;
  const bool may_call = HasAgreedRoots(member);
  if (member.group == nullptr) {
    for (const ListKind& list : {kTools, kPrompts, kResources}) {
      if (member.is_initialized) member.Tell(ComposeNotification(list.announcement, {}));
    }
    return Place(member);
  }
  for (; !member.held.empty(); member.held.pop_front()) {
    const Method method = member.held.front()->method;
    if (!may_call && method != Method::kInitialize && !IsListing(method)) return;
    member.group->OnRequest(member, member.held.front());
  }
}

bool Sharing::HasAgreedRoots(Member& member) {
  Group& group = *member.group;
  if (!group.uses_roots()) return true;
  if (!member.roots && (!member.capabilities()["roots"] || IsDue(member.roots_due, out_.now())))
    member.roots = Member::kNoRoots;
  if (member.roots) {
    member.roots_due.reset();
    group.SettleRoots();
    if (group.roots() && group.roots() != member.roots) group.Leave(member);
    return group.roots() == member.roots;
  }
  // It is asked again beside its call, since over HTTP it may listen to nothing else.
  const bool calls =
      group.HasCallOf(member) || std::ranges::any_of(member.held, [](const Frame& request) {
        return request->method != Method::kInitialize && !IsListing(request->method);
      });
  if (calls ? !member.roots_due : member.is_initialized && !member.was_asked_for_roots) {
    member.was_asked_for_roots = true;
    if (calls) member.roots_due = out_.now() + kLongestWaitForRoots;
    member.Tell(ComposeRequest(member.OpenQuestion({}), Method::kRootsList, "{}"));
  }
  return false;
}

void Sharing::Place(Member& member) {
  if (draining_) return;
  bool must_wait = false;
  std::vector<Group*> others;
  for (auto& [number, group] : groups_) {
    if (group.is_trial()) continue;
    const Fit fit = group.link().closing() ? Fit::kNotYetKnown : FitOf(group, member);
    if (fit == Fit::kYes) {
      group.Join(member);
      return Pump(member);
    }
    must_wait |= fit == Fit::kNotYetKnown;
    if (fit == Fit::kNo) others.push_back(&group);
  }
  // Each must have saved before the next worker loads.
  for (Group* other : others) {
    if (!other->opening() && !other->members().empty() && refusal_ && !member.is_initialized)
      return RefuseOpening(member, *refusal_);
    if (other->opening() && !other->members().empty()) continue;
    Disband(*other, "a client needs a worker that is opened differently");
    must_wait = true;
  }
  if (must_wait) return;
  if (!others.empty() && !plan_.settings.allows_copies()) {
    const Failure failure = Failure::NotStarted(
        Failure::Reason::kUnavailable,
        "The shared server is using another client's roots, and only one copy of it may run");
    for (const Frame& request : std::exchange(member.held, {}))
      member.Answer(request->id, ComposeFailure(request, failure, {}, plan_.settings.failures));
    return;
  }
  if (!others.empty())
    out_.Add(Log{
        "a client gets a worker of its own, since the server goes by its roots or capabilities"});
  Start(member, /*is_trial=*/false).Join(member);
  if (member.group->ready()) Pump(member);
}

Sharing::Fit Sharing::FitOf(const Group& group, const Member& member) {
  if (!group.opening()) return member.opening ? Fit::kNo : Fit::kYes;
  if (group.roots() && member.roots && group.roots() != member.roots) return Fit::kNo;
  if (!member.opening || !plan_.settings.allows_copies() || !plan_.settings.confines)
    return Fit::kYes;
  const std::string capabilities = CapabilitiesIn(*member.opening);
  if (capabilities == CapabilitiesIn(*group.opening())) return Fit::kYes;
  if (!findings_.contains(capabilities)) {
    if (findings_.size() == kMostFindings) return Fit::kYes;
    findings_.emplace(capabilities, Finding{Start(member, /*is_trial=*/true).link().number(),
                                            out_.now() + kDefaultStartupTimeout});
  }
  const Finding& finding = findings_.at(capabilities);
  if (!finding.tools || !group.tools())
    return finding.latest <= out_.now() ? Fit::kYes : Fit::kNotYetKnown;
  const bool lists_alike = Compare(finding.tools, group.tools()).empty() ||
                           Compare(finding.tools, group.first_tools()).empty();
  return lists_alike && (!finding.uses_roots || (*group.opening())->body["capabilities"]["roots"])
             ? Fit::kYes
             : Fit::kNo;
}

void Sharing::Disband(Group& group, std::string cause) {
  group.link().Close(std::move(cause));
  while (!group.members().empty()) group.Leave(*group.members().back());
}

// One that has listed nothing cannot start beside the first, which is a reason to share.
void Sharing::EndTrial(Group& trial) {
  if (trial.link().closing()) return;
  trial.link().Close("its trial is over");
  for (auto& [capabilities, finding] : findings_) {
    if (finding.trial != trial.link().number()) continue;
    finding.tools = trial.tools();
    finding.uses_roots = trial.uses_roots();
    if (!finding.tools) finding.latest = out_.now();
  }
}

Group& Sharing::Start(const Member& founder, bool is_trial) {
  const SessionNumber number = Increment(last_session_);
  return groups_.try_emplace(number, plan_, out_, number, founder, is_trial).first->second;
}

}  // namespace understudy::hub
