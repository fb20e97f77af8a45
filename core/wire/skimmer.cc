#include "core/wire/skimmer.h"

#include <utility>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/line.h"

namespace understudy {
namespace {

constexpr size_t kMaxOutlineBytes = size_t{1024} * 1024;

bool EndsMember(char byte) { return byte == ',' || byte == ']'; }

bool IsPadding(char byte) {
  return IsSpace(byte) || kByteOrderMark.find(byte) != std::string_view::npos;
}

}  // namespace

void Skimmer::Feed(std::string_view piece) {
  line_.Feed(piece);
  for (const char byte : piece) {
    if (place_ == Place::kNoBatch || place_ == Place::kTooManyMembers) return;
    place_ = Advance(byte);
  }
}

Skimmer::Place Skimmer::Advance(char byte) {
  switch (place_) {
    case Place::kBeforeArray:
      if (IsPadding(byte)) return place_;
      return byte == '[' ? Place::kBeforeMember : Place::kNoBatch;
    case Place::kBeforeMember:
      if (IsSpace(byte)) return place_;
      if (EndsMember(byte)) return Place::kNoBatch;
      place_ = byte == '{' ? Place::kInObject : Place::kInOtherMember;
      return AdvanceInMember(byte);
    case Place::kInObject:
    case Place::kInOtherMember:
      return AdvanceInMember(byte);
    case Place::kAfterObject:
      if (EndsMember(byte)) return EndMember(byte, std::exchange(member_, {}).Outline());
      [[fallthrough]];
    case Place::kAfterArray:
      return IsSpace(byte) ? place_ : Place::kNoBatch;
    case Place::kNoBatch:
    case Place::kTooManyMembers:
      break;
  }
  return place_;
}

Skimmer::Place Skimmer::AdvanceInMember(char byte) {
  if (place_ == Place::kInObject) member_.Feed({&byte, 1});
  string_.Feed(byte);
  if (string_.inside()) return place_;
  if (depth_ == 0 && EndsMember(byte)) return EndMember(byte, "null");
  if (byte == '{' || byte == '[') ++depth_;
  if (byte == '}' || byte == ']') {
    if (depth_ == 0) return Place::kNoBatch;
    if (--depth_ == 0 && place_ == Place::kInObject) return Place::kAfterObject;
  }
  return place_;
}

Skimmer::Place Skimmer::EndMember(char byte, std::string outline) {
  outline_bytes_ += outline.size();
  if (outlines_.size() == kMaxBatchMembers || outline_bytes_ > kMaxOutlineBytes) {
    return Place::kTooManyMembers;
  }
  outlines_.push_back(std::move(outline));
  return byte == ',' ? Place::kBeforeMember : Place::kAfterArray;
}

std::string Skimmer::Outline() const {
  if (place_ == Place::kTooManyMembers) return "[]";
  return place_ == Place::kAfterArray ? JsonArray(outlines_) : line_.Outline();
}

}  // namespace understudy
