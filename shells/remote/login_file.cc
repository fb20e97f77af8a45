#include "shells/remote/login_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/json/view.h"
#include "shells/platform/linux.h"
#include "shells/remote/http_client.h"
#include "shells/store/state_folder.h"

namespace understudy {
namespace {

constexpr size_t kLargestLogin = size_t{64} * 1024;
constexpr Duration kLongestWaitForLock = 90s;
constexpr const char* kLoginFolder = "logins";
constexpr const char* kLoginEnding = ".json";
constexpr const char* kDraftEnding = ".draft";
constexpr const char* kChallengeEnding = ".wanted";

absl::StatusOr<OpenFile> OpenOrCreate(const std::string& path) {
  absl::StatusOr<OpenFile> made = OpenFile::Create(path, S_IRUSR | S_IWUSR);
  if (made.ok() || !Exists(path)) return made;
  return OpenFile::Open(path, O_WRONLY | O_NOFOLLOW);
}

}  // namespace

oauth::WallTime WallClock() {
  return std::chrono::duration_cast<oauth::WallTime>(
      std::chrono::system_clock::now().time_since_epoch());
}

absl::StatusOr<LoginFile> LoginFile::Of(const oauth::Address& server) {
  const std::optional<std::string> folder = StateFolder(kLoginFolder);
  if (!folder)
    return absl::FailedPreconditionError(
        "there is no home folder to keep a login in; set UNDERSTUDY_STATE_DIR");
  return LoginFile(JoinPath(*folder, HexSha256Of(server.Canonical()).substr(0, 32)));
}

std::vector<LoginFile> LoginFile::All() {
  std::vector<LoginFile> files;
  const std::string folder = StateFolder(kLoginFolder).value_or("");
  for (const FolderEntry& entry : ListFolder(folder)) {
    std::filesystem::path path = JoinPath(folder, entry.name);
    if (path.extension() == kLoginEnding) files.push_back(LoginFile(path.replace_extension()));
  }
  return files;
}

absl::StatusOr<oauth::Login> LoginFile::Read() const {
  const std::string path = stem_ + kLoginEnding;
  // Another user's file could lead our sessions into that user's account.
  if (absl::Status ours = SecureFolder(FolderOf(path), /*create=*/false, "UNDERSTUDY_STATE_DIR");
      !ours.ok())
    return ours;
  const absl::StatusOr<std::string> text = ReadSmallFile(path, kLargestLogin);
  if (!text.ok()) return text.status();
  absl::StatusOr<oauth::Login> login = oauth::Login::Parse(*text);
  if (login.ok()) return login;
  return absl::Status(login.status().code(),
                      Cat("cannot read ", path, ": ", std::string(login.status().message())));
}

std::string LoginFile::Stamp() const {
  struct stat file {};
  if (stat((stem_ + kLoginEnding).c_str(), &file) != 0) return {};
  return Cat(file.st_ino, " ", ChangedAt(file).tv_sec, " ", ChangedAt(file).tv_nsec);
}

std::optional<oauth::Challenge> LoginFile::SeenChallenge() const {
  const absl::StatusOr<std::string> text = ReadSmallFile(stem_ + kChallengeEnding, kLargestLogin);
  if (!text.ok()) return std::nullopt;
  const JsonView seen(*text);
  return oauth::Challenge{seen["resourceMetadata"].String(), seen["scope"].String(), {}};
}

// It is only a hint, so a failure is nobody's to hear of.
void LoginFile::NoteChallenge(oauth::Challenge challenge) const {
  const std::optional<oauth::Challenge> seen = SeenChallenge();
  if (seen) challenge.scope = oauth::JoinScopes(seen->scope, challenge.scope);
  if (seen && seen->scope == challenge.scope &&
      seen->resource_metadata == challenge.resource_metadata)
    return;
  if (!MakePrivateFolder(FolderOf(stem_)).ok()) return;
  const std::string draft = Cat(stem_, kChallengeEnding, ".", getpid());
  const std::string text = JsonObject()
                               .Text("resourceMetadata", challenge.resource_metadata)
                               .Text("scope", challenge.scope)
                               .Build();
  const absl::Status written = OpenFile::Create(draft, S_IRUSR | S_IWUSR, text).status();
  PutInPlace(written, draft, stem_ + kChallengeEnding).IgnoreError();
}

void LoginFile::ForgetChallenge() const { unlink((stem_ + kChallengeEnding).c_str()); }

absl::StatusOr<LoginFile::Lock> LoginFile::TakeLock() const {
  if (absl::Status made = MakePrivateFolder(FolderOf(stem_)); !made.ok()) return made;
  absl::StatusOr<OpenFile> file = OpenOrCreate(stem_ + ".lock");
  if (!file.ok()) return file.status();
  constexpr Duration kPause = 5ms;
  for (Duration waited{}; flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0; waited += kPause) {
    if (errno != EWOULDBLOCK) return FileError("lock", file->path());
    if (waited > kLongestWaitForLock)
      return absl::UnavailableError(
          Cat("another process holds ", file->path(), "; end it, if it is stuck"));
    std::this_thread::sleep_for(kPause);
  }
  return Lock(stem_, *std::move(file));
}

oauth::RenewalOutcome LoginFile::Renew(oauth::WallTime stale) const {
  using oauth::Renewal;
  const auto put_off = [](const absl::Status& status) {
    return oauth::RenewalOutcome{Renewal::kPutOff, std::string(status.message())};
  };
  const absl::StatusOr<Lock> lock = TakeLock();
  if (!lock.ok()) return put_off(lock.status());
  absl::StatusOr<oauth::Login> login = Read();
  if (!login.ok()) return put_off(login.status());
  if (login->issued_at != stale || !login->can_renew()) return {Renewal::kDone};

  const bool was_cut_off = lock->IsMarked();
  if (const absl::Status marked = lock->Mark(); !marked.ok()) {
    if (!was_cut_off) lock->Unmark();
    return put_off(marked);
  }
  const oauth::WallTime asked_at = WallClock();
  const oauth::Response response = AskTheWeb(oauth::RenewalRequest(*login));
  oauth::RenewalOutcome outcome = oauth::TakeRenewal(*login, response, asked_at, was_cut_off);
  if (outcome.verdict == Renewal::kDone || outcome.verdict == Renewal::kEnded) {
    if (const absl::Status stored = lock->Store(*login); !stored.ok()) return put_off(stored);
  } else if (!was_cut_off && (response.status != 0 || !response.may_be_read)) {
    lock->Unmark();
  }
  return outcome;
}

absl::Status LoginFile::Lock::Mark() const {
  const absl::StatusOr<OpenFile> draft = OpenOrCreate(stem_ + kDraftEnding);
  if (!draft.ok()) return draft.status();
  absl::Status status = draft->Write(std::string(kLargestLogin, ' '));
  status.Update(draft->Sync());
  return status;
}

bool LoginFile::Lock::IsMarked() const { return Exists(stem_ + kDraftEnding); }

void LoginFile::Lock::Unmark() const { unlink((stem_ + kDraftEnding).c_str()); }

absl::Status LoginFile::Lock::Store(const oauth::Login& login) const {
  const std::string text = login.Json() + "\n";
  const std::string path = stem_ + kLoginEnding;
  const absl::StatusOr<OpenFile> draft = OpenOrCreate(stem_ + kDraftEnding);
  absl::Status status = draft.ok() ? draft->Write(text) : draft.status();
  if (status.ok() && ftruncate(draft->descriptor(), static_cast<off_t>(text.size())) != 0)
    status = FileError("write", draft->path());
  if (status.ok()) status = draft->Sync();
  // After a failure the draft stays, since it is the mark.
  if (status.ok() && rename(draft->path().c_str(), path.c_str()) != 0)
    status = FileError("replace", path);
  return status.ok() ? SyncFolder(FolderOf(path)) : status;
}

absl::Status LoginFile::Lock::Remove() const {
  Unmark();
  const std::string path = stem_ + kLoginEnding;
  return unlink(path.c_str()) == 0 || errno == ENOENT ? absl::OkStatus()
                                                      : FileError("remove", path);
}

}  // namespace understudy
