// The page cursors that the client was given lately, so that one from a catalog that is gone is
// refused rather than misread by a successor.
#pragma once

#include <cstddef>
#include <deque>

#include "core/wire/frame.h"

namespace understudy {

class Cursors {
 public:
  // Notes the cursor, if any, in the `response` to a listing.
  void OnIssued(Method listing, const Frame& response, bool by_current_catalog);

  // The catalog behind `listing` has been replaced by a different one.
  void Expire(Method listing);

  bool IsExpired(const Frame& request) const;

  void Carry(auto& field) { field("recent", recent_); }

 private:
  struct Cursor {
    Method listing;
    size_t hash;
    bool expired;

    void Carry(auto& field) {
      field("listing", listing);
      field("hash", hash);
      field("expired", expired);
    }
  };

  std::deque<Cursor> recent_;
};

}  // namespace understudy
