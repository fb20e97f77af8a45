#include "shells/process/reaper.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <thread>
#include <type_traits>

#include "shells/platform/blocked_signals.h"
#include "shells/platform/linux.h"
#include "shells/platform/standard_stream.h"
#include "shells/process/confinement.h"
#include "shells/process/orderly_stop.h"

namespace understudy {
namespace {

using Verb = Reaper::Order::Verb;

constexpr Duration kLongestGrace = 500ms;
constexpr const char* kReaperName = "understudy-reap";
constexpr Duration kLookInterval = 25ms;

static_assert(std::is_trivially_copyable_v<Reaper::Order>);

// Takes one tree from our death to its own end.
class Orphan {
 public:
  Orphan(const Reaper::Order& order, TreePipes pipes, const StopPolicy& policy)
      : order_(order),
        pipes_(std::move(pipes)),
        policy_(policy),
        // Its last write may have come just now.
        stop_(order.tree, policy.times, policy.times.save_delay()) {}

  // Returns whether nothing is left to do.
  bool Proceed(Duration waited) {
    if (order_.verb != Verb::kTreeIsGone && !EndTree(waited)) return false;
    if (order_.role == ChildRole::kTrial) RemoveTemporaryFolder(order_.tree);
    if (!IsWorker(order_.role) || !policy_.on_stop) return true;
    RunOnStop(waited);
    return false;
  }

 private:
  bool EndTree(Duration waited) {
    if (!killed_) {
      if (!HasHadItsTime(waited)) return false;
      killed_ = order_.tree.Kill();
      since_ = waited;
    }
    return std::ranges::none_of(*killed_, IsAlive) || waited >= since_ + kLongestGrace;
  }

  bool HasHadItsTime(Duration waited) {
    const ProcessTree& tree = order_.tree;
    if (order_.role == ChildRole::kTrial) return true;
    if (order_.role == ChildRole::kWorker) {
      taken_ += Drain(pipes_.output) + Drain(pipes_.errors);
      return stop_.Proceed(pipes_, taken_);
    }
    const Duration grace = order_.role == ChildRole::kOnStop
                               ? policy_.on_stop_timeout
                               : std::min(policy_.times.grace, kLongestGrace);
    if (waited >= since_ + grace) return true;
    // A root that still runs has had its signal, and may be passing it on.
    if (IsAlive(tree.root) || !HasProcessTable()) return false;
    if (!std::exchange(signalled_, true)) tree.SignalSessions(SIGTERM);
    return !tree.HasLiveMember();
  }

  // From here on, the command is the tree to watch.
  void RunOnStop(Duration waited) {
    const Program program = ForWorker(*policy_.on_stop, order_.tree.name());
    ProcessTree tree;
    const pid_t pid = fork();
    if (pid == 0) {
      setsid();
      MarkThisProcess(tree.mark);
      _exit(Executable(program).Execute());
    }
    tree.root = Inspect(pid).value_or(ProcessInfo()).id;
    tree.sessions = {pid};
    order_ = {Verb::kWatch, tree, ChildRole::kOnStop};
    since_ = waited;
    signalled_ = false;
    killed_.reset();
  }

  Reaper::Order order_;
  TreePipes pipes_;
  const StopPolicy& policy_;
  OrderlyStop stop_;
  ByteCount taken_;
  Duration since_{};
  bool signalled_ = false;
  std::optional<std::vector<ProcessId>> killed_;
};

std::map<uint64_t, Orphan> AwaitOrphans(int pipe, const StopPolicy& policy) {
  const pid_t parent = getppid();
  std::map<uint64_t, std::pair<Reaper::Order, TreePipes>> watched;
  for (Reaper::Order order{}; read(pipe, &order, sizeof order) == sizeof order;) {
    auto& [latest, pipes] = watched[order.tree.mark];
    latest = order;
    if (order.outputs[0] >= 0) {
      pipes.output = JoinReadersOf(parent, order.outputs[0], order.tree.pipes[1]);
      pipes.errors = JoinReadersOf(parent, order.outputs[1], order.tree.pipes[2]);
    }
    if (order.verb == Verb::kForget) watched.erase(order.tree.mark);
  }
  std::map<uint64_t, Orphan> orphans;
  for (auto& [mark, last] : watched)
    orphans.try_emplace(mark, last.first, std::move(last.second), policy);
  return orphans;
}

[[noreturn]] void Reap(int pipe, const StopPolicy& policy) {
  // Out of our session and deaf to signals, it survives whatever is aimed at our group.
  setsid();
  NameThisProcess(kReaperName);
  const BlockedSignals blocked;
  dup2(pipe, STDIN_FILENO);
  CloseFrom(STDOUT_FILENO);  // The client must see the end of our output when we die.
  EnsureStandardStreams();

  std::map<uint64_t, Orphan> orphans = AwaitOrphans(STDIN_FILENO, policy);
  const Descriptor label = orphans.empty() ? Descriptor() : PublishLabel(policy.server);
  const auto began = std::chrono::steady_clock::now();
  while (!orphans.empty()) {
    const auto waited =
        std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - began);
    for (auto orphan = orphans.begin(); orphan != orphans.end();)
      orphan = orphan->second.Proceed(waited) ? orphans.erase(orphan) : std::next(orphan);
    if (!orphans.empty()) std::this_thread::sleep_for(kLookInterval);
  }
  _exit(0);
}

}  // namespace

absl::StatusOr<Reaper> Reaper::Start(StopPolicy policy) {
  std::optional<Pipe> pipe = MakePipe();
  const pid_t pid = pipe ? fork() : -1;
  if (pid < 0) return absl::UnavailableError("cannot start the reaper: " + ErrorText());
  if (pid == 0) Reap(pipe->read_end.get(), policy);
  fcntl(pipe->write_end.get(), F_SETFL, O_NONBLOCK);  // A stopped reaper must not stop us.
  return Reaper(std::move(policy), pid, std::move(pipe->write_end));
}

Reaper::~Reaper() {
  if (!pipe_) return;
  pipe_ = {};
  kill(pid_, SIGCONT);
  waitpid(pid_, nullptr, 0);
}

std::vector<ProcessId> Reaper::FindBusyPeers() const {
  std::vector<ProcessId> peers;
  if (policy_.server.empty()) return peers;
  for (const ProcessInfo& process : SessionLeaders()) {
    if (process.id.pid != pid_ && process.name == kReaperName &&
        LabelOf(process.id.pid) == policy_.server)
      peers.push_back(process.id);
  }
  return peers;
}

void Reaper::Bequeath(v1::HandOver& hand_over) const {
  hand_over.set_reaper(pid_);
  hand_over.set_reaper_pipe(Leave(hand_over, pipe_.get()));
}

void Reaper::Relieve(const v1::HandOver& hand_over) {
  const Descriptor pipe = Inherit(hand_over.reaper_pipe());
  if (pipe && kill(hand_over.reaper(), SIGKILL) == 0) waitpid(hand_over.reaper(), nullptr, 0);
}

void Reaper::Tell(const Order& order) const {
  // If the reaper has been killed, there is nobody to tell and nothing to be done.
  [[maybe_unused]] const ssize_t written = write(pipe_.get(), &order, sizeof order);
}

}  // namespace understudy
