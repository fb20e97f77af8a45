// Composes git's index, so that tests need no git.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace understudy::test {

// `paths` are sorted, and short. Object names have 20 bytes, or 32 in a SHA-256 repository.
inline std::string GitIndexOf(const std::vector<std::string>& paths, int version = 2,
                              size_t hash_size = 20) {
  const auto small = [](size_t number, size_t width) {
    return std::string(width - 1, '\0') + static_cast<char>(number);
  };
  std::string index = "DIRC" + small(version, 4) + small(paths.size(), 4);
  std::string previous;
  for (const std::string& path : paths) {
    std::string entry =
        std::string(40, '\0') + std::string(hash_size, '\xAB') + small(path.size(), 2);
    if (version == 4) {
      size_t shared = 0;
      while (shared < previous.size() && previous[shared] == path[shared]) ++shared;
      entry += small(previous.size() - shared, 1) + path.substr(shared) + '\0';
    } else {
      entry += path;
      entry.resize((entry.size() / 8 + 1) * 8, '\0');
    }
    index += entry;
    previous = path;
  }
  return index + std::string(hash_size, '\xCD');
}

}  // namespace understudy::test
