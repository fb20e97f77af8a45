// The processes that belong to one child of ours: the child, its descendants in any session, and
// the orphans that it has left in its own.
//
// What was detached on purpose does not belong, nor do its descendants. That is a daemon, which
// has left both its parent and its session; or a background job that holds none of the child's
// pipes.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "shells/platform/process_table.h"

namespace understudy {

// Plain bytes, since it is sent to the reaper through a pipe.
struct ProcessTree {
  // Unique, and fit to name a container or a file.
  std::string name() const;

  // As of now, with zombies. `strays` were members once, and count as members still.
  std::vector<ProcessInfo> Members(std::span<const ProcessId> strays = {}) const;
  ByteCount Memory() const;
  // In its sessions, where a signal to stop can reach it.
  bool HasLiveMember() const;

  // To the members in its sessions. One that has a session of its own is its parent's to stop.
  void SignalSessions(int signal) const;
  // Returns those that must still be seen to die. None can fork its way out meanwhile.
  std::vector<ProcessId> Kill(std::span<const ProcessId> strays = {}) const;

  // The processes that hold its stdin and stdout, and have written `printed` or more to anything.
  // Whoever has printed that much is among them.
  std::vector<ProcessInfo> PossiblePrinters(ByteCount printed) const;

  uint64_t mark = NewMark();
  ProcessId root = {};
  std::array<pid_t, 2> sessions = {};  // The one that it was given, and one that it may make.
  std::array<ino_t, 3> pipes = {};     // Its stdin, stdout and stderr.
  bool takes_detached = false;         // --kill-tree
};

// Our ends of a child's three descriptors: real pipes, which never block us.
struct TreePipes {
  Descriptor input;
  Descriptor output;
  Descriptor errors;
};

// Sends the signals that stop a tree in order. No process gets one twice, which many take for an
// order to give up saving.
class SignalRelay {
 public:
  // The root may be a launcher that passes it on.
  void ToRoot(const ProcessTree& tree, int signal);
  // If it was a launcher that did not, the server gets it now. Its helpers do not: they have only
  // just seen their input end.
  void OnRootEnded(const ProcessTree& tree);
  void ToTheRest(const ProcessTree& tree, int signal);

 private:
  void Send(const ProcessTree& tree, int signal, bool only_to_readers);

  std::optional<int> had_by_root_;
  std::set<std::pair<ProcessId, int>> sent_;
};

}  // namespace understudy
