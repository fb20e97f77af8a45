#include "core/base/last_words.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/base/words.h"
#include "re2/re2.h"

namespace understudy {

Complaint ComplaintIn(std::string_view line) {
  const std::string lower = Lower(line);
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(
        phrases, [&](std::string_view phrase) { return lower.find(phrase) != std::string::npos; });
  };
  // These quote the code that they stumble over, and that may handle a conflict.
  if (says({"syntaxerror", "syntax error", "indentationerror", "taberror"}))
    return Complaint::kBadCode;
  if (says({"referenceerror", "nameerror", "typeerror", "attributeerror"}))
    return Complaint::kOtherError;
  // It comes before the compilers, which word a file that they cannot write as any other error.
  if (says({"permission denied", "permissiondenied", "permissionerror", "eacces",
            "operation not permitted", "eperm:", "access denied", "accessdenied",
            "access is denied", "unauthorizedaccess", "not writable", "no new privileges",
            "cross-device link", "unable to open database", "readonly database", "sqlite_cantopen",
            "sqlite_readonly"}))
    return Complaint::kDenial;
  // tsc, rustc, esbuild, and those that begin with a place in the source: gcc, clang, javac, go.
  static const RE2 kCompiler(R"(error ts\d+|error\[e\d+\]|transform failed|)"
                             R"(^\S+\.\w+:\d+(:\d+)?: (fatal )?error:|^\S+\.go:\d+:\d+: )");
  if (RE2::PartialMatch(lower, kCompiler)) return Complaint::kBadCode;
  const std::vector<std::string> words = WordsOf(line);
  const bool address =
      says({"eaddrinuse", "addrinuse"}) ||
      (HasAnyOf(words, {"address", "port"}) && says({" in use", "already allocated"}));
  const bool lock = says({"is locked", "already locked", "elocked"}) ||
                    (HasAnyOf(words, {"lock", "lockfile", "flock"}) && !says({"no such file"}) &&
                     says({" held", " holds", "another", "already", "conflicting", " exists",
                           "temporarily unavailable", "could not acquire", "failed to acquire",
                           "unable to acquire", "cannot acquire"}));
  if (address || lock) return Complaint::kConflict;
  return says({"error:", "exception:", "panic:", "fatal:"}) ? Complaint::kOtherError
                                                            : Complaint::kNone;
}

void LastWords::Read(std::string_view lines) {
  for (const std::string_view line : Lines(lines)) {
    const Complaint complaint = ComplaintIn(line);
    if (line.starts_with(kPythonNamesCause)) names_cause_ = blames_surroundings();
    if (complaint == Complaint::kNone || cause_ == Complaint::kBadCode) continue;
    if (!std::exchange(names_cause_, false) || complaint != Complaint::kOtherError)
      cause_ = complaint;
  }
}

}  // namespace understudy
