// Replaces users' strings and numbers with stand-ins that keep equal things equal, and reveal
// nothing else.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace understudy {

// A stand-in is a keyed hash, under a random key that is never stored: a guess cannot be tested
// against it, and it takes no memory to keep equal things equal.
class StandIns {
 public:
  StandIns();

  // Empty stays empty.
  std::string For(std::string_view text) const;

  // An integer that a double holds exactly.
  std::string ForNumber(std::string_view number) const;

  // Each line on its own.
  std::string ForLines(std::string_view lines) const;
  // It still says whether the line told of an error, or of a conflict with another copy.
  std::string ForLine(std::string_view line) const;

  // A JSON Pointer that finds, in a redacted frame, what `pointer` found in the original.
  std::string ForPointer(std::string_view pointer) const;

  // Strings, numbers and member names are replaced, but for the few that steer understudy.
  // Booleans and the structure remain. docs/traces.md promises the exact list.
  std::string ForFrame(std::string_view json) const;

  // The same for JSON that only looks like a frame, such as a quotation in a log: nothing that
  // would steer understudy remains, but for the id if `keep_id`.
  std::string ForQuotation(std::string_view json, bool keep_id) const;

 private:
  uint64_t Hash(std::string_view text) const;

  std::string key_;
};

}  // namespace understudy
