// The kernel's inotify watches, and beside each of them who is interested in which of its events.
#pragma once

#include <sys/inotify.h>

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "shells/platform/descriptor.h"

namespace understudy {

inline constexpr uint32_t kArrivals = IN_CREATE | IN_MOVED_TO;
inline constexpr uint32_t kDepartures = IN_DELETE | IN_MOVED_FROM;
inline constexpr uint32_t kEntryEvents = kArrivals | kDepartures;
inline constexpr uint32_t kAllEvents = kEntryEvents | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB;

// Named paths may overlap, and skip different things, so each has its own tree.
struct Place {
  size_t tree;
  std::string way;  // Down from the named path, each name after a slash; empty for that path.

  Place Child(const std::string& name) const { return {tree, way + "/" + name}; }
  Place Parent() const { return {tree, way.substr(0, way.rfind('/'))}; }
  bool is_named() const { return way.empty(); }
  auto operator<=>(const Place&) const = default;
};

struct Interest {
  enum class Kind {
    kEveryEntry,
    kPassedFolder,
    kOnTheWay,
    kDestination,
    kTheFile,
    kRuleFiles,
    kGitIndex
  };

  Place place;
  Kind kind;
  std::string name;  // The one entry that it is about, if there is one.
};

class WatchTable {
 public:
  using OnEvent = std::function<void(int watch, uint32_t mask, const std::string& name)>;

  // Takes over an inotify descriptor that does not block.
  explicit WatchTable(Descriptor inotify);

  int descriptor() const { return inotify_.get(); }

  // Returns the folder's watch. If it is empty, errno says why.
  std::optional<int> Add(const std::string& folder, uint32_t events, const Interest& interest);

  // The kernel's watch stays until Release(), so that a refresh loses no event.
  void Withdraw(int watch, const Place& place);

  // Asks the kernel for just the events that are still wanted. False if nothing was withdrawn.
  bool Release();

  // Those that an event about the entry `name` may concern. An empty name stands for the watched
  // thing itself.
  std::vector<Interest> InterestsIn(int watch, const std::string& name) const;

  // Never waits, and ends even if events keep coming.
  void ReadEvents(const OnEvent& on_event);

 private:
  struct Entry {
    Interest interest;
    uint32_t events;
  };

  // Thousands of files may be named in one folder, so nothing here may take a walk over them all.
  struct Watch {
    std::string path;
    std::multimap<Place, Entry> entries;
    std::set<std::pair<std::string, Place>> by_subject;
    std::map<uint32_t, size_t> wanted;  // How many entries want each set of events.
  };

  int Narrow(int watch);

  const Descriptor inotify_;
  std::map<int, Watch> watches_;
  std::set<int> maybe_unused_;
  std::string buffer_;
};

}  // namespace understudy
