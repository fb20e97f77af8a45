// Joins the responses to the members of a batch, which the worker gets one by one.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/json/bytes.h"

namespace understudy {

class Batches {
 public:
  // Each of the `members` must be completed once.
  BatchId Open(size_t members);

  // `response` is empty for a member that gets none. Returns the joined responses when the last
  // member is complete, if any had one.
  std::optional<SharedText> CompleteMember(BatchId batch, std::string_view response);

  // Of the responses that wait for the rest of their batch.
  ByteCount bytes() const { return bytes_; }
  // A member may be completed with no action to show for it.
  uint64_t moves() const { return moves_; }

  void Carry(auto& field) {
    field("open", open_);
    field("last", last_);
    field("bytes", bytes_);
  }
  bool operator==(const Batches&) const = default;

 private:
  struct Pending {
    size_t incomplete;
    std::string joined;

    void Carry(auto& field) {
      field("incomplete", incomplete);
      field("joined", joined);
    }
    bool operator==(const Pending&) const = default;
  };

  std::map<BatchId, Pending> open_;
  BatchId last_{};
  uint64_t moves_ = 0;
  ByteCount bytes_;
};

}  // namespace understudy
