// A worker's link in a scenario, and the routine part of the server behind it: that accepts each
// notification and answer, has no stream for GET, and ends a session when it is asked to.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/link/link.h"
#include "shells/testing/scenario/words.h"

namespace understudy::scenario {

class StagedLink {
 public:
  explicit StagedLink(WorkerId id) : id_(id), link_(id) {}

  link::Link& link() { return link_; }

  // Spells the requests that the link has made since the last time. Those that are routine it
  // answers and leaves out, unless the scenario `is_scripted`.
  std::vector<std::string> TakeRequests(Instant now, bool is_scripted);

  // The server sends a line: a response in the body for its request, and all else in the newest.
  void Write(Instant now, const Line& line);
  // Plays "NAME OUTCOME". Returns false if that means nothing.
  bool Play(Instant now, Words words);

 private:
  struct Open {
    link::Request request;
    bool has_head = false;
  };

  // By the id or the method of its message, or by its HTTP method.
  std::optional<ExchangeId> Find(std::string_view name) const;
  void OpenIfNeeded(Instant now, ExchangeId id, bool is_stream);
  void End(Instant now, ExchangeId id, decltype(link::Input::what) how);

  WorkerId id_;
  link::Link link_;
  std::map<ExchangeId, Open> open_;
  bool has_sessions_ = true;
};

}  // namespace understudy::scenario
