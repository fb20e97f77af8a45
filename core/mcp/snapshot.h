// What a server answered to its opening and its listings, kept to answer for it in a later session.
//
// As a line it is a batch of responses, each with the name of its method for an id.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/wire/line.h"

namespace understudy {

class Snapshot {
 public:
  // Takes what is usable of `line`, which may be anything.
  static Snapshot From(const Line& line);
  // Stands for a server that has never answered: it agrees to `version`, and its lists are empty.
  static Snapshot OfNothing(JsonView version);

  // Each returns whether that is news. `entries` is a JSON array.
  bool Set(Method method, const Frame& response);
  bool SetList(Method listing, std::string_view entries);

  const Frame* Find(Method method) const;
  // Absent if the listing is unknown, or was refused.
  JsonView List(Method listing) const;
  bool empty() const { return answers_.empty(); }
  SharedText Text() const;

  void Carry(auto& field) { field("answers", answers_); }
  bool operator==(const Snapshot&) const = default;

 private:
  std::map<Method, Frame> answers_;
};

// What a server's answers to this client may depend on: its era, revision and capabilities. Empty
// if `request` shows none of that.
std::string SnapshotKey(const Frame& request);

// The member of a listing's result that holds its entries.
std::string_view EntriesMember(Method listing);

}  // namespace understudy
