// Everything that can happen to a session. A shell turns the world into these.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/base/ids.h"
#include "core/base/release.h"
#include "core/base/signal.h"
#include "core/base/units.h"
#include "core/wire/line.h"

namespace understudy {
namespace event {

// The first event of every session.
struct Started {};

// The state's deadline has come. One that comes early does no harm.
struct Tick {};

struct ClientLine {
  Line line;
};

// The end of the client's input. Running calls may still answer.
struct ClientInputEnded {};

// The client has stopped, or resumed, taking our output.
struct ClientBackpressure {
  bool blocked = false;
};

// A signal, or a client that has closed our output: nobody is left to wait for answers.
struct ShutdownRequested {
  std::string cause;
  std::optional<Signal> signal = std::nullopt;  // Never kKill.
};

// The process that started us has ended. It may have been the client, or only a launcher.
struct ParentEnded {};

// The session has been opened again from what an earlier process had left of it.
struct SessionResumed {};

// The user has signed in to the remote server anew.
struct SignedIn {};

// Answers WantTurn.
struct TurnGranted {};

// Another session's worker of this server has been sent a write.
struct RivalWrote {
  bool is_news = false;  // It is this session that is to say so.
};

// StartWorker is answered by exactly one of these two, before any other event of that worker.
// Actions for the worker may come sooner: the shell keeps them until it runs. Nothing follows
// SpawnFailed.
struct WorkerSpawned {
  WorkerId worker;
  int pid = 0;
};
struct SpawnFailed {
  WorkerId worker;
  std::string reason;
};

// A line of the worker's stdout. Secrets are masked in it unless it holds a frame, and likewise in
// stderr and a build's output. The core only hands `unmasked` on, and a trace leaves it out.
struct WorkerLine {
  WorkerId worker;
  Line line;
  SharedText unmasked = {};  // Empty if nothing was masked.
};

// What one read of the worker's stderr has brought.
struct WorkerStderr {
  WorkerId worker;
  SharedText lines;                         // Those that it has completed, each with its newline.
  std::optional<SharedText> unmasked = {};  // Its bytes as they came, if they differ from `lines`.
};

// How much of what we sent is still waiting for room in the worker's stdin. Reported when that
// becomes more than nothing, and then each time that the worker takes some.
struct WorkerBacklog {
  WorkerId worker;
  ByteCount unwritten;
};

// What a look at a worker under ObserveWorker has found, if that is news. There is a look before
// each Tick, and others now and then.
struct WorkerObserved {
  WorkerId worker;
  bool wrote_file = false;  // Its process tree has, since the last look.
  ByteCount unread = {};    // How many of the last bytes sent to it it has yet to read.
  bool tree_ended = false;  // The children that it left have ended too.
};

// Answers MeasureWorker, unless the worker has gone meanwhile.
struct WorkerMeasured {
  WorkerId worker;
  ByteCount memory;  // Of its process tree.
};

// Answers CountDiskWrites, unless the count cannot be had.
struct DiskWritesCounted {
  WorkerId worker;
  ByteCount written;  // By its process tree, since it started.
};

// The worker has closed its stdin.
struct WorkerInputBroken {
  WorkerId worker;
};

// The worker's stdout has been read to its end.
struct WorkerOutputEnded {
  WorkerId worker;
};

// The worker's first process has ended; or, if that was only a launcher, the one that it launched.
// Lines that it wrote may still follow.
struct WorkerExited {
  static constexpr int kUnknownStatus = -1;

  WorkerId worker;
  int code = 0;    // If it exited by itself.
  int signal = 0;  // If a signal ended it.
  // Some of its tree still run. Not looked for after a crash.
  bool left_children = false;
  bool operator==(const WorkerExited&) const = default;
};

// The last event of a worker that was spawned. It comes only after SignalWorker's kKill: the tree
// is dead, the process reaped and its output read; or else AbandonWorker has ended the wait.
struct WorkerGone {
  WorkerId worker;
  // How many of the last bytes sent to it, newlines included, nobody read or ever can. Empty if
  // that cannot be proved.
  std::optional<ByteCount> unread;
};

// A remote worker will not answer one request. Its others go on. None comes for a request whose
// cancellation it has been sent.
struct RequestFailed {
  // The numbers are part of the trace format. Only after kCut can the request have run.
  enum class Fate {
    kUnreachable = 1,
    kSessionUnknown = 2,
    kThrottled = 3,
    kStaleHeaders = 4,  // Its tool wants other headers than we knew of.
    kRefused = 5,       // Trying again would not help.
    kCut = 6,
  };

  WorkerId worker;
  std::string id;  // As JSON. Empty if the news is only of the session.
  Fate fate;
  bool ends_session = false;  // Another must be opened.
  std::string why;            // It continues "The server", and is fit for the log.
  std::string remedy = {};    // For the user, if there is one.
  std::string detail = {};    // The server's own words, masked.
  Duration retry_after = {};
  bool needs_sign_in = false;  // With kRefused: it would pass once the user has signed in.
};

// Answers RunOnStop, at the latest some time after KillOnStop.
struct OnStopFinished {
  WorkerId worker;  // It is gone.
  std::optional<std::string> failure;
};

// A watched file has changed.
struct FileChanged {
  std::string path;
  bool still_open = false;  // Its writer has not closed it yet.
};

// Answers RunBuild.
struct BuildFinished {
  std::optional<std::string> failure;  // Such as "exit status 2".
  std::string output;                  // The end of it.
};

// The channel's pointer was touched.
struct ChannelChanged {};

// Answers ReadChannel with a release that passed every check of its files, or with the refusal.
struct ChannelRead {
  std::variant<Release, std::string> release;
};

// Answers LoadSnapshot with the line that was saved, or a blank one.
struct SnapshotLoaded {
  Line line;
  Duration age{};
};

// An operator asks that the session be handed over to another understudy. A log line of the kind
// kUpgraded, kUpgradeRejected or kUpgradeDeferred answers it. Once State::can_be_handed_over(), the
// shell tries, and posts one of the next two.
struct UpgradeRequested {};

struct UpgradeFailed {
  std::string reason;
};

// The first event in the program that has taken the session over.
struct HandedOver {
  std::string version;
};

// An operator asks for a rollover, and gets exactly one RolloverOutcome for the ticket.
struct RolloverRequested {
  Ticket ticket;  // Below 2^63; the core numbers its own from there.
  bool force = false;
};

}  // namespace event

struct Event {
  using What =
      std::variant<event::Started, event::Tick, event::ClientLine, event::ClientInputEnded,
                   event::ClientBackpressure, event::ShutdownRequested, event::WorkerSpawned,
                   event::SpawnFailed, event::WorkerLine, event::WorkerStderr, event::WorkerBacklog,
                   event::WorkerObserved, event::WorkerInputBroken, event::WorkerOutputEnded,
                   event::WorkerExited, event::WorkerGone, event::FileChanged, event::BuildFinished,
                   event::ChannelChanged, event::ChannelRead, event::SnapshotLoaded,
                   event::RolloverRequested, event::ParentEnded, event::WorkerMeasured,
                   event::OnStopFinished, event::RequestFailed, event::SessionResumed,
                   event::TurnGranted, event::RivalWrote, event::DiskWritesCounted, event::SignedIn,
                   event::UpgradeRequested, event::UpgradeFailed, event::HandedOver>;

  Instant at;  // Never before the previous event's.
  What what;
};

}  // namespace understudy
