// What a call may do, judged by its method and by what one worker has listed.
#pragma once

#include <optional>
#include <string>

#include "core/mcp/listing.h"
#include "core/settings.h"
#include "core/wire/frame.h"

namespace understudy {

class Safety {
 public:
  enum class Repeat { kNever, kUnlessOverlapped, kFreely };

  // A tool that `tools` has not listed since its last change is unsafe, unless an option speaks.
  // `request` must outlive it.
  Safety(const Frame& request, const Listing& tools, const ContractOverrides& overrides);

  const Frame& request() const { return request_; }
  Repeat repeat() const;

  // `overlapped` says that another write ran beside the call, which a repeat could undo.
  bool MayRepeat(bool overlapped) const {
    return repeat() == Repeat::kFreely || (repeat() == Repeat::kUnlessOverlapped && !overlapped);
  }
  // Whether a successor can be asked if it has run. A task is lost with its worker either way.
  bool can_be_probed() const;
  bool may_write() const { return may_write_; }
  Access access() const { return access_; }
  // What it sets up in the session without saying so.
  Setup setup() const;

  // Whether it may end on a retiring worker: the session loses nothing with that worker.
  bool can_finish_elsewhere() const;

  // Whether the verdict comes from a listing, rather than from the lack of one.
  bool listed() const { return listed_ != nullptr; }

  // Of a tools/call.
  const Contract& contract() const { return listed_ != nullptr ? *listed_ : *assumed_; }

  std::string Describe() const;

 private:
  const Frame& request_;
  const Contract* listed_ = nullptr;
  std::optional<Contract> assumed_;  // If it is not listed.
  size_t shared_words_ = 0;
  bool may_write_;
  Access access_;
};

// The journal's key for `request`; empty if the request lacks the value that `rule` points at.
std::optional<std::string> JournalKey(const Frame& request, const Contract::Journaled& rule);

// What clients send to keep their picture of a server fresh. It does not keep a worker from idling.
bool IsChatter(const Frame& request);

}  // namespace understudy
