// The pattern language of gitignore(5), without any file access.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

// The patterns of one .gitignore file. Any text is accepted; a malformed pattern matches nothing.
// Matching takes polynomial time whatever the pattern.
class Gitignore {
 public:
  explicit Gitignore(std::string_view text);

  // What the last matching pattern says of `path`, which is relative to the file's folder: true
  // to exclude, false to include again, nothing if none matches. Only the path itself is judged:
  // like git, the caller does not look inside an excluded folder.
  std::optional<bool> Excludes(const std::string& path, bool is_folder) const;

 private:
  struct Pattern {
    std::vector<std::string> segments;  // Globs for one name each, or "**" for any number.
    bool negated = false;
    bool folders_only = false;
  };

  void AddLine(std::string_view line);

  std::vector<Pattern> patterns_;
};

}  // namespace understudy
