#include "core/base/last_words.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy {

Complaint ComplaintIn(std::string_view line) {
  const std::string lower = Lower(line);
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(
        phrases, [&](std::string_view phrase) { return lower.find(phrase) != std::string::npos; });
  };
  // These quote the code that they stumble over, and that may handle a conflict.
  if (says({"syntaxerror", "referenceerror", "nameerror", "typeerror", "attributeerror"}))
    return Complaint::kOtherError;
  const std::vector<std::string> words = WordsOf(line);
  const bool address =
      says({"eaddrinuse", "addrinuse"}) ||
      (HasAnyOf(words, {"address", "port"}) && says({" in use", "already allocated"}));
  const bool lock =
      says({"is locked", "already locked", "elocked"}) ||
      (HasAnyOf(words, {"lock", "lockfile", "flock"}) &&
       !says({"permission denied", "no such file"}) &&
       says({" held", " holds", "another", "already", "conflicting", "temporarily unavailable",
             "could not acquire", "failed to acquire", "unable to acquire", "cannot acquire"}));
  if (address || lock) return Complaint::kConflict;
  return says({"error:", "exception:", "panic:", "fatal:"}) ? Complaint::kOtherError
                                                            : Complaint::kNone;
}

bool BlamesAConflict(std::string_view output) {
  Complaint last = Complaint::kNone;
  for (const std::string_view line : Lines(output)) {
    if (const Complaint complaint = ComplaintIn(line); complaint != Complaint::kNone)
      last = complaint;
  }
  return last == Complaint::kConflict;
}

}  // namespace understudy
