// The most worrying kind of call that a worker has been sent, and so what it may hold in memory.
#pragma once

#include <set>
#include <string>

#include "core/calls/safety.h"
#include "core/mcp/listing.h"

namespace understudy {

class Exposure {
 public:
  // `tools` are the worker's own, by which `safety` has judged `request`. `offset` is its place
  // in all that the worker was sent.
  void OnSent(const Frame& request, ByteCount offset, const Safety& safety, const Listing& tools);
  void OnListed(const Catalog& tools);
  // A change has overtaken it, but the calls that await a listing may have run under it.
  void OnOutdatedList(const Catalog& tools);

  // A call of a tool that is not listed yet counts as an undeclared write, until it is.
  Access worst() const { return unlisted_.empty() ? known_ : Access::kUndeclaredWrite; }
  Access known() const { return known_; }
  // Reads count too: they may have filled a cache, or opened a page.
  bool has_undeclared_call() const { return undeclared_call_ || !unlisted_.empty(); }
  bool has_tool_call() const { return tool_call_; }
  // Ever, since a server that hides a tool still has its data.
  bool has_listed_write() const { return has_listed_write_; }
  // It was sent nothing but openings, pings, listings and listens.
  bool only_opened() const { return only_opened_; }
  void OnNotified() { only_opened_ = false; }
  // Whether a worker that has read only so much has yet to come to its first undeclared write.
  bool IsUntouchedUpTo(ByteCount read) const {
    return !first_write_at_ || read <= *first_write_at_;
  }

  void Carry(auto& field) {
    field("known", known_);
    field("unlisted", unlisted_);
    field("first_write_at", first_write_at_);
    field("undeclared_call", undeclared_call_);
    field("tool_call", tool_call_);
    field("has_listed_write", has_listed_write_);
    field("only_opened", only_opened_);
  }
  bool operator==(const Exposure&) const = default;

 private:
  Access known_ = Access::kRead;
  std::set<std::string> unlisted_;
  std::optional<ByteCount> first_write_at_;
  bool undeclared_call_ = false;
  bool tool_call_ = false;
  bool has_listed_write_ = false;
  bool only_opened_ = true;
};

}  // namespace understudy
