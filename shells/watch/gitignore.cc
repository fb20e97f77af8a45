#include "shells/watch/gitignore.h"

#include <fnmatch.h>

#include <utility>

#include "absl/strings/str_split.h"
#include "core/base/text.h"

namespace understudy {
namespace {

constexpr const char* kAnyNames = "**";

std::string_view WithoutTrailingSpaces(std::string_view line) {
  size_t end = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ') continue;
    if (line[i] == '\\') ++i;
    end = i + 1;
  }
  return line.substr(0, end);
}

// Only the latest "**" ever needs to take more names, so there is no recursion.
bool Matches(const std::vector<std::string>& segments, const std::vector<std::string>& names) {
  size_t segment = 0;
  size_t name = 0;
  size_t retry_segment = 0;  // Just past the latest "**"; 0 before the first.
  size_t retry_name = 0;
  while (name < names.size()) {
    const bool has_segment = segment < segments.size();
    if (has_segment && segments[segment] == kAnyNames) {
      retry_segment = ++segment;
      retry_name = name;
    } else if (has_segment && fnmatch(segments[segment].c_str(), names[name].c_str(), 0) == 0) {
      ++segment;
      ++name;
    } else if (retry_segment > 0) {
      segment = retry_segment;
      name = ++retry_name;
    } else {
      return false;
    }
  }
  return segment == segments.size();
}

}  // namespace

Gitignore::Gitignore(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  for (const std::string_view line : Lines(text)) AddLine(line);
}

void Gitignore::AddLine(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  line = WithoutTrailingSpaces(line);
  if (line.starts_with('#')) return;
  Pattern pattern;
  pattern.negated = line.starts_with('!');
  if (pattern.negated) line.remove_prefix(1);
  pattern.folders_only = line.ends_with('/');
  if (pattern.folders_only) line.remove_suffix(1);
  const bool anchored = line.find('/') != std::string_view::npos;
  if (line.starts_with('/')) line.remove_prefix(1);
  if (line.empty()) return;
  pattern.segments = absl::StrSplit(std::string(line), '/');
  // A final "**" stands for everything inside a folder, not for the folder itself.
  if (pattern.segments.back() == kAnyNames) pattern.segments.emplace_back("*");
  if (!anchored) pattern.segments.insert(pattern.segments.begin(), kAnyNames);
  patterns_.push_back(std::move(pattern));
}

std::optional<bool> Gitignore::Excludes(const std::string& path, bool is_folder) const {
  if (patterns_.empty()) return std::nullopt;
  const std::vector<std::string> names = absl::StrSplit(path, '/', absl::SkipEmpty());
  for (size_t i = patterns_.size(); i-- > 0;) {
    const Pattern& pattern = patterns_[i];
    if ((is_folder || !pattern.folders_only) && Matches(pattern.segments, names)) {
      return !pattern.negated;
    }
  }
  return std::nullopt;
}

}  // namespace understudy
