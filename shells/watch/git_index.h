// The paths that git tracks, read from its index as gitformat-index(5) describes it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy {

class GitIndex {
 public:
  // Keeps the paths that start with `prefix`. Of a damaged index, it keeps what came before the
  // damage.
  GitIndex(std::string_view bytes, std::string_view prefix);

  // Whether `path`, which starts at the repository's root, is tracked or holds a file that is.
  bool Tracks(const std::string& path) const;

  bool operator==(const GitIndex&) const = default;

 private:
  // Returns whether `bytes` made sense with object names of that size.
  bool Read(std::string_view bytes, std::string_view prefix, size_t hash_size);

  std::vector<std::string> paths_;  // Sorted, as in the index.
};

// The folder that holds the index of the repository at `root`. A worktree's lies elsewhere.
std::string GitFolderOf(const std::string& root);

}  // namespace understudy
