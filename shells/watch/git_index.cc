#include "shells/watch/git_index.h"

#include <algorithm>
#include <cstdint>

#include "core/base/text.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr size_t kIndexHeaderSize = 12;
constexpr size_t kStatSize = 40;
constexpr size_t kSha1Size = 20;
constexpr size_t kSha256Size = 32;
constexpr uint32_t kExtendedFlag = 0x4000;
constexpr uint32_t kLengthMask = 0xFFF;
constexpr size_t kLargestGitFile = 4096;

uint32_t BigEndian(std::string_view bytes) {
  uint32_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<uint8_t>(byte);
  return number;
}

// Version 4 starts each path with how many bytes to drop from the end of the one before.
size_t TakeDropCount(std::string_view& rest) {
  size_t count = 0;
  while (!rest.empty()) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    count = count << 7U | (byte & 0x7FU);
    if (byte < 0x80) break;
    ++count;
  }
  return count;
}

}  // namespace

GitIndex::GitIndex(std::string_view bytes, std::string_view prefix) {
  if (bytes.size() < kIndexHeaderSize || !bytes.starts_with("DIRC")) return;
  // The index does not say which hash it uses, but with the wrong one no length of a path fits.
  if (!Read(bytes, prefix, kSha1Size)) Read(bytes, prefix, kSha256Size);
  std::ranges::sort(paths_);
}

bool GitIndex::Read(std::string_view bytes, std::string_view prefix, size_t hash_size) {
  const bool is_compressed = BigEndian(bytes.substr(4, 4)) == 4;
  std::string_view rest = bytes.substr(kIndexHeaderSize);
  std::string path;
  for (uint32_t left = BigEndian(bytes.substr(8, 4)); left > 0; --left) {
    const size_t flags_at = kStatSize + hash_size;
    if (rest.size() < flags_at + 4) return false;
    const uint32_t flags = BigEndian(rest.substr(flags_at, 2));
    const size_t path_at = flags_at + ((flags & kExtendedFlag) != 0 ? 4 : 2);
    rest.remove_prefix(path_at);
    path.resize(is_compressed ? path.size() - std::min(path.size(), TakeDropCount(rest)) : 0);
    const std::string_view ending = rest.substr(0, rest.find('\0'));
    path += ending;
    if (path.size() != (flags & kLengthMask)) return false;
    const size_t padding = is_compressed ? 1 : 8 - (path_at + ending.size()) % 8;
    rest.remove_prefix(std::min(rest.size(), ending.size() + padding));
    if (path.starts_with(prefix)) paths_.push_back(path);
  }
  return true;
}

bool GitIndex::Tracks(const std::string& path) const {
  const auto below = std::ranges::lower_bound(paths_, path + "/");
  return std::ranges::binary_search(paths_, path) ||
         (below != paths_.end() && below->starts_with(path + "/"));
}

std::string GitFolderOf(const std::string& root) {
  constexpr std::string_view kPointer = "gitdir: ";
  const std::string text = ReadSmallFile(JoinPath(root, ".git"), kLargestGitFile).value_or("");
  const std::string folder =
      text.starts_with(kPointer) ? std::string(Trim(text.substr(kPointer.size()))) : ".git";
  return folder.starts_with('/') ? folder : JoinPath(root, folder);
}

}  // namespace understudy
