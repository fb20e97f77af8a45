// Reads, from what a program printed as it failed, whether the fault lies with its code.
#pragma once

#include <string_view>

namespace understudy {

enum class Complaint {
  kNone,
  kConflict,  // An address is in use, or a lock is held.
  kDenial,    // It lacks a permission, or cannot open or write its database.
  kBadCode,   // From a compiler or a parser.
  kOtherError,
};

inline constexpr std::string_view kPythonNamesCause = "The above exception was the direct cause";

Complaint ComplaintIn(std::string_view line);

class LastWords {
 public:
  LastWords() = default;
  explicit LastWords(std::string_view lines) { Read(lines); }

  void Read(std::string_view lines);

  // The last complaint counts, since a traceback quotes code, and a warning need not be the cause.
  // But nothing that follows bad code excuses it.
  Complaint cause() const { return cause_; }
  // Whether the code may be sound, and have failed only for being a confined second copy.
  bool blames_surroundings() const {
    return cause_ == Complaint::kConflict || cause_ == Complaint::kDenial;
  }
  bool operator==(const LastWords&) const = default;

 private:
  Complaint cause_ = Complaint::kNone;
  bool names_cause_ = false;  // Python has said that the next error only wraps that one.
};

}  // namespace understudy
