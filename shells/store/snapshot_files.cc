#include "shells/store/snapshot_files.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/platform/files.h"
#include "shells/store/state_folder.h"

namespace understudy {
namespace {

// The watcher skips it, for a state folder that lies in a watched one.
constexpr std::string_view kSnapshotEnding = ".understudy-snapshot";
constexpr size_t kLargestSnapshotFile = size_t{4} << 20U;
constexpr Quota kSnapshotQuota{.files = 256, .bytes = Mebibytes(64), .age = 30 * 24h};

// A shorter value turns up by chance, and tells nothing.
constexpr size_t kShortestValue = 4;

std::string Digest(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return absl::BytesToHexString(std::string(digest.begin(), digest.end()));
}

std::string HeadingOf(std::string_view line) {
  return Cat("understudy snapshot 1 ", Digest(line), "\n");
}

}  // namespace

SnapshotFiles::SnapshotFiles(std::string folder, std::string server,
                             const std::vector<std::string>& environment)
    : folder_(std::move(folder)), server_(std::move(server)) {
  for (const std::string& variable : environment) {
    const size_t equals = variable.find('=');
    const std::string value = variable.substr(equals + 1);
    // JSON holds no raw control character, so a mark cannot be mistaken.
    if (value.size() >= kShortestValue && value != "true" && value != "false")
      variables_.emplace_back(value, Cat("\x01", variable.substr(0, equals), "\x02"));
  }
}

std::optional<SnapshotFiles::Found> SnapshotFiles::Load(const std::string& key) const {
  const absl::StatusOr<OpenFile> file = OpenFile::Open(PathOf(key), O_RDONLY | O_NOFOLLOW);
  if (!file.ok() || file->metadata().st_uid != geteuid()) return std::nullopt;
  const std::string text = file->ReadAtMost(kLargestSnapshotFile).value_or("");
  std::vector<std::pair<std::string, std::string>> values;
  values.reserve(variables_.size());
  for (const auto& [value, mark] : variables_) values.emplace_back(mark, value);
  std::string line = absl::StrReplaceAll(text.substr(text.find('\n') + 1), values);
  if (!text.starts_with(HeadingOf(line))) return std::nullopt;
  // A file from the future is no fresher than one from as long ago.
  const std::chrono::seconds age(std::abs(std::time(nullptr) - file->metadata().st_mtime));
  return Found{std::move(line), std::min<std::chrono::seconds>(age, kSnapshotQuota.age)};
}

absl::Status SnapshotFiles::Save(const std::string& key, std::string_view line) const {
  const std::string path = PathOf(key);
  if (line.empty()) {
    unlink(path.c_str());
    return absl::OkStatus();
  }
  const std::string marked = absl::StrReplaceAll(std::string(line), variables_);
  std::vector<std::pair<std::string, std::string>> blanks = variables_;
  for (auto& [value, blank] : blanks) blank.clear();
  const std::string strings = StringsIn(absl::StrReplaceAll(std::string(line), blanks));
  for (const auto& [value, mark] : variables_) {
    if (strings.find(value) == std::string::npos) continue;
    unlink(path.c_str());
    return absl::FailedPreconditionError("its lists hold an escaped value from its environment");
  }
  if (absl::Status made = MakePrivateFolder(folder_); !made.ok()) return made;
  // It has the same ending, so that one which a kill leaves behind is pruned in time.
  const std::string draft = JoinPath(folder_, Cat("draft-", gettid(), kSnapshotEnding));
  unlink(draft.c_str());
  const absl::StatusOr<OpenFile> file = OpenFile::Create(draft, S_IRUSR | S_IWUSR);
  absl::Status status = file.ok() ? file->Write(Cat(HeadingOf(line), marked)) : file.status();
  if (status.ok() && std::rename(draft.c_str(), path.c_str()) != 0)
    status = FileError("replace", path);
  if (!status.ok()) unlink(draft.c_str());
  Prune(folder_, kSnapshotEnding, kSnapshotQuota);
  return status;
}

std::string SnapshotFiles::PathOf(const std::string& key) const {
  return JoinPath(folder_, Cat(Digest(Cat(server_, "\n", key)), kSnapshotEnding));
}

}  // namespace understudy
