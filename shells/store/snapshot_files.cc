#include "shells/store/snapshot_files.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <set>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/text.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/store/state_folder.h"

namespace understudy {
namespace {

// The watcher skips it, for a state folder that lies in a watched one.
constexpr std::string_view kSnapshotEnding = ".understudy-snapshot";
constexpr size_t kLargestSnapshotFile = size_t{4} << 20U;
constexpr Quota kSnapshotQuota{.files = 256, .bytes = Mebibytes(64), .age = 30 * 24h};

// A shorter value turns up by chance, and tells nothing.
constexpr size_t kShortestValue = 4;

constexpr size_t kSaltBytes = 32;

// They differ in every window, and say nothing of whose account a server acts for.
constexpr auto kVariablesOfAWindow = std::to_array<std::string_view>(
    {// The shell's.
     "_", "SHLVL", "OLDPWD", "PWD", "COLUMNS", "LINES",
     // The terminal's.
     "WINDOW", "WINDOWID", "STY", "TMUX", "TMUX_PANE", "TERM_SESSION_ID", "WT_SESSION", "KITTY_PID",
     "KITTY_WINDOW_ID", "WEZTERM_PANE", "GNOME_TERMINAL_SCREEN", "KONSOLE_DBUS_SESSION", "GPG_TTY",
     // The login's.
     "SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION", "XDG_SESSION_ID", "INVOCATION_ID", "JOURNAL_STREAM",
     "SYSTEMD_EXEC_PID",
     // The host's.
     "VSCODE_PID", "VSCODE_IPC_HOOK", "VSCODE_IPC_HOOK_CLI", "CLAUDE_CODE_SESSION_ID",
     "CLAUDE_CODE_SSE_PORT"});

// Its draft in `folder` has a name of its own for each thread, with the ending of a snapshot, so
// that one which a kill leaves behind is pruned in time.
absl::Status WriteWhole(const std::string& folder, const std::string& path, std::string_view bytes,
                        const char* action) {
  if (absl::Status made = MakePrivateFolder(folder); !made.ok()) return made;
  const std::string draft = JoinPath(folder, Cat("draft-", OwnThreadId(), kSnapshotEnding));
  unlink(draft.c_str());
  return PutInPlace(OpenFile::Create(draft, S_IRUSR | S_IWUSR, bytes).status(), draft, path,
                    action);
}

std::string HeadingOf(std::string_view line) {
  return Cat("understudy snapshot 1 ", HexSha256Of(line), "\n");
}

}  // namespace

SnapshotFiles::SnapshotFiles(std::string folder, std::string server,
                             const std::vector<std::string>& environment)
    : folder_(std::move(folder)), server_(std::move(server)) {
  for (const std::string& variable : std::set(environment.begin(), environment.end())) {
    const size_t equals = variable.find('=');
    if (!IsAmong(variable.substr(0, equals), kVariablesOfAWindow)) server_ += '\0' + variable;
    const std::string value = variable.substr(equals + 1);
    // JSON holds no raw control character, so a mark cannot be mistaken.
    if (value.size() >= kShortestValue && value != "true" && value != "false")
      variables_.emplace_back(value, Cat("\x01", variable.substr(0, equals), "\x02"));
  }
}

std::optional<SnapshotFiles::Found> SnapshotFiles::Load(const std::string& key) const {
  const absl::StatusOr<std::string> path = PathOf(key, /*may_draw_salt=*/false);
  if (!path.ok()) return std::nullopt;
  const absl::StatusOr<OpenFile> file = OpenFile::Open(*path, O_RDONLY | O_NOFOLLOW);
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
  const absl::StatusOr<std::string> named = PathOf(key, /*may_draw_salt=*/true);
  if (!named.ok()) return named.status();
  const std::string& path = *named;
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
  absl::Status status = WriteWhole(folder_, path, Cat(HeadingOf(line), marked), "replace");
  Prune(folder_, kSnapshotEnding, kSnapshotQuota);
  return status;
}

std::string SnapshotFiles::Identity() const { return HexSha256Of(server_); }

absl::StatusOr<std::string> SnapshotFiles::PathOf(const std::string& key,
                                                  bool may_draw_salt) const {
  const std::string salt_file = folder_ + "-salt";
  if (may_draw_salt && !Exists(salt_file)) {
    // If two sessions draw at once, one of them loses a snapshot.
    absl::Status drawn = WriteWhole(folder_, salt_file, RandomBytes(kSaltBytes), "make");
    if (!drawn.ok()) return drawn;
  }
  const absl::StatusOr<std::string> salt = ReadSmallFile(salt_file, kSaltBytes);
  if (!salt.ok()) return salt.status();
  return JoinPath(folder_, Cat(HexSha256Of(Cat(*salt, server_, "\n", key)), kSnapshotEnding));
}

}  // namespace understudy
