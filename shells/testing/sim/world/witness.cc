#include "shells/testing/sim/world/witness.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "shells/testing/sim/verdicts.h"

namespace understudy::sim {
namespace {

std::optional<uint64_t> NumberIn(JsonView value) {
  const std::optional<double> number = value.Number();
  return number ? std::optional(static_cast<uint64_t>(*number)) : std::nullopt;
}

std::string KeyOf(const Frame& call) { return call->body["arguments"]["key"].String(); }

// Any tool may be a setup to a restart that nobody here has asked for.
bool MayLoseSetups(const Scenario& scenario) {
  const Settings& settings = scenario.settings;
  return scenario.uses_context || settings.follows_channel || scenario.complains ||
         settings.max_memory || scenario.is_taken_up;
}

// Whether no catalog and no scenario makes it safe.
bool NeverSafe(const Frame& request) {
  if (request->method == Method::kOther) return true;
  const std::string& tool = request->tool;
  return tool == "write" || tool == "never" || tool == "pin" || tool == "unlisted" ||
         (tool == "order" && KeyOf(request).empty());
}

}  // namespace

uint64_t Witness::Register(Request request) {
  histories_.emplace_back().request = std::move(request);
  return histories_.size() - 1;
}

void Witness::OnSent(WorkerId worker, const Frame& frame) {
  History* const history = HistoryOf(worker, frame);
  if (history == nullptr && frame->method == Method::kToolsList) {
    memories_[worker].awaited_page = frame->id;
  }
  if (history == nullptr || frame->method == Method::kListen) return;
  if (history->sends++ > 0) ++world_.tally()[history->readers == 0 ? "unread resend" : "replay"];
  history->is_probed = frame->tool == "probe" || frame->tool == "count";
  if (frame->method != Method::kToolsCall || IsFollowUp(frame)) return;
  if (frame->tool == "open" && !KeyOf(frame).empty()) history->journal_key = KeyOf(frame);
  history->pins = frame->tool == "pin";
  history->counts = frame->tool == "count";
  history->sets_context = frame->tool == "use";
  history->assumes_role = frame->tool == "assume" && !world_.scenario().declares_all;
  CheckState(worker, frame);
}

void Witness::OnRead(WorkerId worker, const Frame& frame) {
  Memory& memory = memories_[worker];
  memory.initialize |= frame->method == Method::kInitialize;
  memory.initialized |= memory.initialize && frame->method == Method::kInitialized;

  History* const history = HistoryOf(worker, frame);
  if (history == nullptr) {
    if (frame->method == Method::kRestore) {
      ++world_.tally()["checkpoint restored"];
      memory.counted.clear();
      for (const JsonView serial : frame->body["state"].Elements())
        memory.counted.insert(NumberIn(serial).value_or(0));
    }
    if (frame->tool != "open") return;
    memory.restored[KeyOf(frame)] = NumberIn(frame->body["serial"]).value_or(0);
    ++world_.tally()["journal entry restored"];
    return;
  }
  if (frame->method == Method::kListen) {
    if (history->readers++ > 0) ++world_.tally()["listen reopened"];
    return;
  }
  if (history->readers++ > 0) CheckRepeat(*history, frame);
  if (history->said_not_started) {
    violations_.push_back({LawName::kHonestFailure, Cat(Label(worker), " read ", Label(frame),
                                                        " after it was not_started")});
  }
  if (history->request.after_handshake && !memory.initialized && frame->method != Method::kPing &&
      !IsFollowUp(frame)) {
    violations_.push_back({LawName::kWholeRestoration,
                           Cat(Label(worker), " read ", Label(frame), " before a handshake")});
  }
}

void Witness::OnResponse(uint64_t serial, const Frame& response) {
  History& history = histories_[serial];
  history.over = true;
  if (world_.orders().count(serial) > 1)
    violations_.push_back({LawName::kNoUnauthorisedRepeat,
                           Cat("the order of ", Label(response), " was placed twice")});
  if (const std::optional<Failure> failure = FailureIn(response)) {
    ++world_.tally()[Cat(failure->outcome, ": ", failure->reason)];
    history.said_not_started = failure->outcome == "not_started";
    const bool was_disproved = history.is_probed && !world_.orders().contains(serial);
    if (history.said_not_started && history.readers > 0 && !was_disproved) {
      violations_.push_back({LawName::kHonestFailure,
                             Cat(Label(response), " says not_started, but a worker read it")});
    }
    const bool is_excused = (failure->reason == "state_lost" && MayLoseSetups(world_.scenario())) ||
                            (failure->reason != "worker_lost" && broken_code_ran_alone_);
    if (world_.scenario().gentle && !is_excused) {
      violations_.push_back(
          {LawName::kTransparency,
           Cat(Label(response), " fails as ", failure->reason, " in a faultless session")});
    }
    return;
  }
  const JsonView ran = response->body["ran"];
  history.confirmed = NumberIn(ran["serial"]) == serial || response->kind == FrameKind::kError;
  if (NumberIn(ran["serial"]) != serial || response->is_error.is_true()) return;
  const auto worker = static_cast<WorkerId>(NumberIn(ran["worker"]).value_or(0));
  if (history.sets_context) context_in_ = worker;
  if (history.assumes_role) role_in_ = worker;
  if (serving_ && *serving_ != worker && !AreContractsKnown()) return;
  if (history.pins) pinned_to_ = worker;
  if (history.counts) counted_.push_back({worker, serial});
  if (history.journal_key && *history.journal_key != kUncheckedKey) {
    journal_.insert_or_assign(*history.journal_key, Confirmed{worker, serial});
  }
}

void Witness::OnWorkerLine(WorkerId worker, const Line& line) {
  for (const Frame& frame : FramesIn(line)) {
    Memory& memory = memories_[worker];
    if (!frame.is_response() ||
        (frame->id != memory.awaited_page && frame->id.Twin() != memory.awaited_page))
      continue;
    memory.awaited_page = {};
    memory.listed_tools |= frame->body["tools"] && !frame->body["nextCursor"];
  }
}

void Witness::OnSentToClient(const Line& line) {
  for (const Frame& frame : FramesIn(line)) {
    const std::optional<Failure> failure = frame.is_response() ? FailureIn(frame) : std::nullopt;
    if (failure && failure->reason == "state_lost") context_in_ = role_in_ = std::nullopt;
    if (frame->method == Method::kProgress) CheckProgress(frame);
  }
}

// Nothing can be owed under contracts that no worker in service has ever shown.
bool Witness::AreContractsKnown() const {
  return std::ranges::any_of(memories_, [](const auto& entry) {
    return entry.second.activated && entry.second.listed_tools;
  });
}

void Witness::OnLog(const action::Log& log) {
  closing_ |= log.occurrence == Occurrence::kClosing || log.occurrence == Occurrence::kFatal;
  if (log.occurrence == Occurrence::kWorkerActivated) serving_ = log.worker;
  // A restart that somebody has asked for counts only what a name gives away.
  if (log.occurrence == Occurrence::kRolloverStarted)
    restart_asked_ |= !log.message.starts_with("the channel");
  if (log.occurrence == Occurrence::kWorkerActivated && restart_asked_) role_in_.reset();
  if (log.occurrence == Occurrence::kRolloverActivated) restart_asked_ = false;
  if (log.occurrence == Occurrence::kStandingIn && log.worker) {
    serving_.reset();
    memories_[*log.worker].activated = false;
  }
  if (log.occurrence == Occurrence::kWorkerRetiring && log.worker == serving_) serving_.reset();
  if (log.occurrence == Occurrence::kWorkerActivated) {
    memories_[*log.worker].activated = true;
    if (AreContractsKnown()) return;
  } else if (log.occurrence != Occurrence::kStateLost) {
    return;
  }
  journal_.clear();
  counted_.clear();
  pinned_to_.reset();
}

Witness::History* Witness::HistoryOf(WorkerId worker, const Frame& frame) {
  if (HasPrivateId(frame) && !memories_[worker].activated) return nullptr;
  if (frame->kind != FrameKind::kRequest) return nullptr;
  const std::optional<uint64_t> serial = NumberIn(frame->body["serial"]);
  if (!serial || histories_[*serial].request.id != frame->id) return nullptr;
  return &histories_[*serial];
}

void Witness::CheckRepeat(const History& history, const Frame& frame) {
  const int budget = world_.scenario().settings.max_replays;
  if (frame->method == Method::kInitialize && budget > 0) return;
  if (!NeverSafe(frame) && history.readers <= budget + 1) return;
  violations_.push_back({LawName::kNoUnauthorisedRepeat,
                         Cat(Label(frame), " was really read ", history.readers, " times")});
}

void Witness::CheckState(WorkerId worker, const Frame& call) {
  if (pinned_to_ && *pinned_to_ != worker) {
    violations_.push_back(
        {LawName::kWholeRestoration, Cat(Label(worker), " got ", Label(call),
                                         " in a session that is pinned to ", Label(*pinned_to_))});
  }
  // The news may be waiting in a batch for the other members.
  const Scenario& scenario = world_.scenario();
  const auto check_setup = [&](std::optional<WorkerId> set_in, std::string_view tool) {
    if (set_in && *set_in != worker && !scenario.uses_batches && !scenario.settings.stateless)
      violations_.push_back(
          {LawName::kToldFirst, Cat(Label(worker), " got ", Label(call), " without what ", tool,
                                    " had set up in ", Label(*set_in))});
  };
  // No other name could be among the lost setups that the client is repeating.
  if (call->tool == "write" || call->tool == "read") check_setup(context_in_, "use");
  // Over HTTP that revision has no session, so only a name can show a setup.
  if (call->tool == "write" && !(scenario.settings.remote && scenario.modern()))
    check_setup(role_in_, "assume");
  for (const Confirmed& change : counted_) {
    if (change.worker == worker || memories_[worker].counted.contains(change.serial)) continue;
    violations_.push_back(
        {LawName::kWholeRestoration, Cat(Label(worker), " got ", Label(call),
                                         " without the checkpoint of call ", change.serial)});
  }
  const std::map<std::string, uint64_t>& restored = memories_[worker].restored;
  for (const auto& [key, confirmed] : journal_) {
    const auto entry = restored.find(key);
    if (confirmed.worker == worker) continue;
    // A call that was cancelled or timed out may have run all the same, and last.
    if (entry != restored.end() &&
        (entry->second == confirmed.serial || !histories_[entry->second].confirmed)) {
      continue;
    }
    violations_.push_back(
        {LawName::kWholeRestoration, Cat(Label(worker), " got ", Label(call),
                                         " without the journal's latest entry for key ", key)});
  }
}

// A token is the serial number of its call. A server that goes on with a call that the client no
// longer wants is on its own.
void Witness::CheckProgress(const Frame& progress) {
  History& history = histories_.at(NumberIn(progress->body["progressToken"]).value());
  const double value = progress->body["progress"].Number().value();
  if (value != std::floor(value)) ++world_.tally()["progress of ours"];
  if (std::exchange(history.progress, value) < value || history.over ||
      world_.scenario().uses_batches)
    return;
  violations_.push_back({LawName::kTransparency,
                         Cat("the progress of call ", history.request.id.key(), " did not rise")});
}

}  // namespace understudy::sim
