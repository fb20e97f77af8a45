// Cuts a line that is too large to keep down to the id, method and outcome of each frame in it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/json/string_tracker.h"
#include "core/wire/frame_skimmer.h"

namespace understudy {

// Takes one line in pieces of any size, in bounded memory. The line is a batch only if it is one
// array from end to end: a log line that quotes a batch must fail no call.
class Skimmer {
 public:
  void Feed(std::string_view piece);

  // Of a batch, an array with the outline of each member, or an empty one if those would be too
  // many or too long. Of any other line, what FrameSkimmer makes of it.
  std::string Outline() const;

 private:
  enum class Place {
    kBeforeArray,
    kBeforeMember,
    kInObject,
    kAfterObject,
    kInOtherMember,
    kAfterArray,
    kNoBatch,
    kTooManyMembers,
  };

  // Each returns the place that follows `byte`.
  Place Advance(char byte);
  Place AdvanceInMember(char byte);
  Place EndMember(char byte, std::string outline);

  FrameSkimmer line_;
  Place place_ = Place::kBeforeArray;

  FrameSkimmer member_;
  size_t depth_ = 0;  // Within the member.
  StringTracker string_;

  std::vector<std::string> outlines_;
  size_t outline_bytes_ = 0;
};

}  // namespace understudy
