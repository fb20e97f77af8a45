// Everything that the core can ask for. A shell performs these, in order.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/base/ids.h"
#include "core/base/release.h"
#include "core/base/signal.h"
#include "core/json/bytes.h"

namespace understudy {

// What a line of our log is about. The numbers are part of the trace format.
enum class Occurrence {
  kWorkerStarted = 1,
  kWorkerActivated = 2,  // It gets the client's calls from now on.
  kWorkerRetiring = 3,   // It finishes what it has, and gets nothing new.
  kWorkerLost = 4,
  kWorkerStopped = 5,
  kCandidateReady = 6,
  kCandidateFailed = 7,
  kCallsSettled = 8,
  kBackingOff = 9,
  kGaveUp = 10,
  kStateLost = 11,
  kPinned = 12,
  kRolloverStarted = 13,
  kRolloverStage = 14,
  kRolloverDeferred = 15,
  kRolloverRejected = 16,
  kRolloverActivated = 17,
  kWarning = 18,
  kClosing = 19,
  kFatal = 20,
  kContextLost = 21,
  kStandingIn = 22,  // We answer for the server. The worker, if one is named, is a candidate again.
  kRescued = 23,     // The same for one that is broken. The agent tools are on from here.
  kWorkerUnhealthy = 24,
  kRivalWriter = 25,
  kUpgradeDeferred = 26,
  kUpgradeRejected = 27,
  kUpgraded = 28,
};

// Such as "worker_started".
std::string_view NameOf(Occurrence occurrence);

namespace action {

// The shell adds the newline, here and in SendToWorker.
struct SendToClient {
  SharedText line;
  bool operator==(const SendToClient&) const = default;
};

struct SendToWorker {
  WorkerId worker;
  SharedText line;
  bool operator==(const SendToWorker&) const = default;
};

// Runs the release, once its digest is checked, or else the configured command.
struct StartWorker {
  WorkerId worker;
  std::optional<Release> release;
  // It will never serve. It is confined, so that it cannot change the server's data.
  bool trial = false;
  bool operator==(const StartWorker&) const = default;
};

// Closes the worker's stdin, once what was sent has been written.
struct CloseWorkerInput {
  WorkerId worker;
  bool operator==(const CloseWorkerInput&) const = default;
};

// SIGKILL goes to the worker's whole process tree. Any other signal goes to its first process,
// which may be a launcher that passes it on; and when that ends, to those that read its stdin. Once
// it has ended, a signal goes to all who have not had it.
struct SignalWorker {
  WorkerId worker;
  Signal signal;
  bool passed_on = false;  // It is the client's, which would have come without us too.
  bool operator==(const SignalWorker&) const = default;
};

// Something outside the killed tree still holds the worker's pipes: report it gone regardless.
struct AbandonWorker {
  WorkerId worker;
  bool operator==(const AbandonWorker&) const = default;
};

// Stops or resumes reading the worker's stdout. A killed worker is read to the end regardless.
struct PauseWorker {
  WorkerId worker;
  bool paused;
  bool operator==(const PauseWorker&) const = default;
};

// Asks for WorkerObserved events, or for no more of them.
struct ObserveWorker {
  WorkerId worker;
  bool observed;
  bool operator==(const ObserveWorker&) const = default;
};

struct MeasureWorker {
  WorkerId worker;
  bool operator==(const MeasureWorker&) const = default;
};

// The count is taken before any later action is performed.
struct CountDiskWrites {
  WorkerId worker;
  bool operator==(const CountDiskWrites&) const = default;
};

// Asks for a turn to write, or says that the session neither holds nor wants one. Its holder may
// ask for more time, and gets that only if nobody waits.
struct WantTurn {
  bool wanted;
  bool operator==(const WantTurn&) const = default;
};

// Comes in the step of that worker's WorkerGone.
struct RunOnStop {
  WorkerId worker;
  bool operator==(const RunOnStop&) const = default;
};

struct KillOnStop {
  WorkerId worker;
  bool operator==(const KillOnStop&) const = default;
};

// Copies a worker's output to our stderr.
struct RelayOutput {
  WorkerId worker;
  SharedText lines;                         // Whole and masked, and so fit to be kept.
  std::optional<SharedText> unmasked = {};  // What stderr gets instead.
  bool operator==(const RelayOutput&) const = default;
};

// One line of our log. It holds no arguments, results or environment values.
struct Log {
  Occurrence occurrence;
  std::optional<WorkerId> worker;
  std::string message;
  bool operator==(const Log&) const = default;
};

// At most one of these two is under way at a time.
struct RunBuild {
  bool operator==(const RunBuild&) const = default;
};
struct ReadChannel {
  bool operator==(const ReadChannel&) const = default;
};

// To every process of the build. BuildFinished follows, at the latest after kKill.
struct SignalBuild {
  Signal signal;
  bool operator==(const SignalBuild&) const = default;
};

// `key` tells apart the openings of one server. At most one load is under way at a time.
struct LoadSnapshot {
  std::string key;
  bool operator==(const LoadSnapshot&) const = default;
};

// Keeps one line for later sessions, in place of the last. An empty one only removes that.
struct SaveSnapshot {
  std::string key;
  SharedText line;
  bool operator==(const SaveSnapshot&) const = default;
};

struct RolloverOutcome {
  enum class Verdict { kActivated, kRejected, kDeferred };

  Ticket ticket;
  Verdict verdict;
  std::string generation;
  std::string detail;  // The reason for a rejection, or what blocks a deferred rollover.
  bool operator==(const RolloverOutcome&) const = default;
};

// The last action. Every worker is gone; a build that still runs is the shell's to kill.
struct Exit {
  int status;
  bool operator==(const Exit&) const = default;
};

}  // namespace action

using Action =
    std::variant<action::SendToClient, action::SendToWorker, action::StartWorker,
                 action::CloseWorkerInput, action::SignalWorker, action::AbandonWorker,
                 action::PauseWorker, action::ObserveWorker, action::RelayOutput, action::Log,
                 action::RunBuild, action::ReadChannel, action::SignalBuild, action::LoadSnapshot,
                 action::SaveSnapshot, action::RolloverOutcome, action::Exit, action::MeasureWorker,
                 action::RunOnStop, action::KillOnStop, action::CountDiskWrites, action::WantTurn>;

// The worker that an event or an action concerns, if any.
template <typename Variant>
std::optional<WorkerId> WorkerOf(const Variant& variant) {
  return std::visit(
      [](const auto& each) -> std::optional<WorkerId> {
        if constexpr (requires { each.worker; }) return each.worker;
        return std::nullopt;
      },
      variant);
}

}  // namespace understudy
