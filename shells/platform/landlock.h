// Keeps a process and its descendants from writing, but for a few places. It needs no privilege.
//
// They may still read, execute, use the network and Unix sockets, and change a file's mode or
// times. Before Linux 6.2 they may truncate a file by its path, and before 6.12 signal anybody.
#pragma once

#include <cstdint>
#include <string>

#include "shells/platform/descriptor.h"

namespace understudy {

class Landlock {
 public:
  static bool IsAvailable();

  Landlock();

  // Both pass over a path that does not exist.
  void AllowAllBelow(const std::string& folder) const;
  // To a file, or to those that a folder has now. None may be truncated, replaced or removed.
  void AllowWritesTo(const std::string& path) const;

  // May be called between fork and exec. False, with errno set, on failure.
  bool Enter() const;

 private:
  void Allow(const std::string& path, uint64_t rights) const;

  uint64_t handled_;
  Descriptor ruleset_;
};

}  // namespace understudy
