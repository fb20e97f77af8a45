#include "shells/process/process_tree.h"

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

namespace understudy {
namespace {

// Only processes that we may not signal can keep a tree growing for so long.
constexpr int kMostRoundsToFreeze = 16;

bool HoldsAPipeOf(const ProcessTree& tree, const ProcessInfo& process) {
  const std::set<ino_t> held = PipesHeldBy(process.id.pid);
  return std::ranges::any_of(tree.pipes, [&](ino_t pipe) { return held.contains(pipe); });
}

// Once the root is dead, its helpers are orphans too, and a job shows only by nohup's traces. Node
// wipes out the first of them, since it resets every signal as it starts.
bool LooksLikeAJob(const ProcessInfo& orphan, const ProcessInfo* root) {
  const mode_t output = KindOfDescriptor(orphan.id.pid, STDOUT_FILENO);
  const bool inherits_it = root != nullptr && root->ignores_hangup;
  return (orphan.ignores_hangup && !inherits_it) || output == S_IFREG ||
         (orphan.name == "node" && output == S_IFCHR);
}

bool IsInSessionsOf(const ProcessTree& tree, const ProcessInfo& process) {
  return std::ranges::count(tree.sessions, process.session) > 0;
}

// One look at the process table.
class Census {
 public:
  explicit Census(const ProcessTree& tree) : tree_(tree), all_(AllProcesses()) {
    for (const ProcessInfo& process : all_) {
      by_parent_.emplace(process.parent, &process);
      if (process.id == tree.root) root_ = &process;
      if (HasMark(process.id.pid, tree.mark)) related_.insert(process.id.pid);
    }
  }

  std::vector<ProcessInfo> Members(std::span<const ProcessId> strays) const {
    std::vector<ProcessInfo> members;
    std::set<pid_t> taken;
    const auto take = [&](const ProcessInfo& process) {
      if (taken.insert(process.id.pid).second) members.push_back(process);
    };
    for (const ProcessInfo& process : all_) {
      if (&process == root_ || std::ranges::count(strays, process.id) > 0 ||
          BelongsWithoutParent(process))
        take(process);
    }
    for (size_t at = 0; at < members.size(); ++at) {
      for (auto [child, end] = by_parent_.equal_range(members[at].id.pid); child != end; ++child) {
        if (BelongsTo(members[at], *child->second)) take(*child->second);
      }
    }
    return members;
  }

 private:
  bool BelongsTo(const ProcessInfo& parent, const ProcessInfo& child) const {
    return tree_.takes_detached || !child.ignores_hangup || parent.ignores_hangup ||
           HoldsAPipeOf(tree_, child);
  }

  bool BelongsWithoutParent(const ProcessInfo& process) const {
    const bool is_related = related_.contains(process.id.pid);
    if (tree_.takes_detached && is_related) return true;
    // A session's number can be used again, but not while the root is in it.
    const bool is_with_root = root_ != nullptr && process.session == root_->session;
    if (!is_with_root && !(is_related && IsInSessionsOf(tree_, process))) return false;
    if (tree_.takes_detached || HoldsAPipeOf(tree_, process)) return true;
    if (related_.contains(process.parent)) return false;  // It shares its parent's fate.
    return (root_ == nullptr || root_->exiting) && !LooksLikeAJob(process, root_);
  }

  const ProcessTree& tree_;
  const std::vector<ProcessInfo> all_;
  const ProcessInfo* root_ = nullptr;
  std::multimap<pid_t, const ProcessInfo*> by_parent_;
  std::set<pid_t> related_;  // They have its mark.
};

}  // namespace

std::string ProcessTree::name() const { return absl::StrCat("understudy-", absl::Hex(mark)); }

std::vector<ProcessInfo> ProcessTree::Members(std::span<const ProcessId> strays) const {
  return Census(*this).Members(strays);
}

ByteCount ProcessTree::Memory() const {
  ByteCount memory;
  for (const ProcessInfo& member : Members()) memory += MemoryOf(member.id.pid);
  return memory;
}

bool ProcessTree::HasLiveMember() const {
  return std::ranges::any_of(Members(), [&](const ProcessInfo& member) {
    return !member.dead && IsInSessionsOf(*this, member);
  });
}

void ProcessTree::SignalSessions(int signal) const {
  if (!HasProcessTable()) {
    for (const pid_t group : sessions) {
      if (group > 0) kill(-group, signal);
    }
  }
  for (const ProcessInfo& member : Members()) {
    if (IsInSessionsOf(*this, member)) SignalProcess(member.id, signal);
  }
}

// A parent that died first would leave its children looking like daemons, so all are frozen first.
std::vector<ProcessId> ProcessTree::Kill(std::span<const ProcessId> strays) const {
  if (!HasProcessTable()) SignalSessions(SIGKILL);
  std::set<ProcessId> frozen{root};
  SignalProcess(root, SIGSTOP);
  for (int round = 0; round < kMostRoundsToFreeze; ++round) {
    const size_t before = frozen.size();
    for (const ProcessInfo& member : Members(strays)) {
      if (!member.dead && frozen.insert(member.id).second) SignalProcess(member.id, SIGSTOP);
    }
    if (frozen.size() == before) break;
  }
  for (const ProcessId process : frozen) SignalProcess(process, SIGKILL);
  return {frozen.begin(), frozen.end()};
}

std::vector<ProcessInfo> ProcessTree::PossiblePrinters(ByteCount printed) const {
  const auto has_written = [&](const ProcessInfo& process) {
    return std::cmp_greater_equal(WrittenBy({process}).by_calls, printed.value);
  };
  // Nearly always it is the root, and then nobody else matters.
  if (const auto found = Inspect(root.pid);
      printed.value > 0 && found && found->id == root && has_written(*found))
    return {*found};

  std::vector<ProcessInfo> printers = AllProcesses();
  std::erase_if(printers, [&](const ProcessInfo& process) {
    if (!HasMark(process.id.pid, mark)) return true;
    const std::set<ino_t> held = PipesHeldBy(process.id.pid);
    return !held.contains(pipes[0]) || !held.contains(pipes[1]) || !has_written(process);
  });
  return printers;
}

void SignalRelay::ToRoot(const ProcessTree& tree, int signal) {
  had_by_root_ = signal;
  if (HasProcessTable()) return SignalProcess(tree.root, signal);
  kill(tree.root.pid, signal);
}

void SignalRelay::OnRootEnded(const ProcessTree& tree) {
  if (had_by_root_) Send(tree, *had_by_root_, /*only_to_readers=*/true);
}

void SignalRelay::ToTheRest(const ProcessTree& tree, int signal) {
  Send(tree, signal, /*only_to_readers=*/false);
}

void SignalRelay::Send(const ProcessTree& tree, int signal, bool only_to_readers) {
  if (!HasProcessTable()) return tree.SignalSessions(signal);
  for (const ProcessInfo& member : tree.Members()) {
    if (IsInSessionsOf(tree, member) &&
        (!only_to_readers || PipesHeldBy(member.id.pid).contains(tree.pipes[0])) &&
        sent_.emplace(member.id, signal).second)
      SignalProcess(member.id, signal);
  }
}

}  // namespace understudy
