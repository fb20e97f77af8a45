// Puts understudy in front of a configuration's servers, and takes it away again.
//
// Nothing is stored to undo a wrap by: it only inserts text, and moves the command's own bytes into
// the arguments. One fact cannot be read from that, whether the entry had a list of arguments at
// all, so a list that wrapping adds is written with a space inside its brackets. A remote entry's
// headers become its variables, so that no secret gets onto a command line.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "shells/clients/entry.h"

namespace understudy {

enum class Syntax { kJson, kToml };

absl::StatusOr<std::vector<Entry>> FindEntries(std::string_view text, Syntax syntax);

struct TextEdit : Entry::Range {
  std::string text;
};

// What is to happen to one entry.
struct Change {
  std::vector<TextEdit> edits;     // None if it is skipped.
  std::vector<std::string> words;  // Its program and arguments afterwards.
  std::string skipped_because;
};

struct Wrapper {
  std::string program;                              // Our absolute path.
  std::optional<std::vector<std::string>> options;  // If given, they replace a wrapped entry's.
  bool takes_remote = false;
  // Why `--url` could not stand in for this remote entry; empty if it could. It may ask the server
  // only if `takes_remote`.
  std::function<std::string(const Entry&)> why_unusable = [](const Entry&) { return ""; };
};

bool IsWrapped(const Entry& entry, const std::string& program);
// Empty if the client runs its command on this machine.
std::string_view WhyNotRunHere(const Entry& entry);
// Of an entry with a URL. Empty if it speaks Streamable HTTP, as far as the entry shows.
std::string WhyNotSpoken(const Entry& entry);
Change Wrap(std::string_view text, const Entry& entry, const Wrapper& wrapper);
Change Unwrap(std::string_view text, const Entry& entry, const std::string& program);

// Makes the changes, one for each entry, and reads the result to be sure that it says what they
// meant.
absl::StatusOr<std::string> ApplyChanges(std::string_view text, Syntax syntax,
                                         const std::vector<Change>& changes);

// The entry's program and arguments, before ("- ") and after ("+ "), with secrets masked. The
// file's own lines would not do: they may hold other entries, and variables.
std::string ShowDifference(const Entry& entry, const Change& change);

// For a file that we cannot edit: the lines of a wrapped entry, with placeholders.
std::string YamlToPaste(const Wrapper& wrapper);

}  // namespace understudy
