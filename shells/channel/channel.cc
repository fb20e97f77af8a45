#include "shells/channel/channel.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "shells/channel/manifest.h"
#include "shells/channel/tree.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr const char* kPublishAgain = "make a new release with `understudy publish`";

absl::Status Refuse(const std::string& path, const std::string& cause, const std::string& remedy) {
  return absl::FailedPreconditionError(absl::StrCat(path, " ", cause, "; ", remedy));
}

absl::Status BadFile(const std::string& path, const char* kind, const absl::Status& cause) {
  return Refuse(path, absl::StrCat("is not a valid ", kind, ": ", cause.message()), kPublishAgain);
}

absl::Status WithRemedyIfMissing(const absl::Status& error) {
  if (!absl::IsNotFound(error)) return error;
  return absl::NotFoundError(absl::StrCat(error.message(), "; check the path, or ", kPublishAgain));
}

// Whoever can write one of these files chooses what we run. The checks are made on the open file,
// so they hold for the bytes that are then read.
absl::StatusOr<OpenFile> OpenTrusted(const std::string& path) {
  absl::StatusOr<OpenFile> file = OpenFile::Open(path, O_RDONLY | O_NOFOLLOW);
  if (!file.ok()) return WithRemedyIfMissing(file.status());
  const struct stat& metadata = file->metadata();
  if (!S_ISREG(metadata.st_mode)) return Refuse(path, "is not a regular file", kPublishAgain);
  if (metadata.st_uid != geteuid()) {
    return Refuse(path, absl::StrCat("is owned by user ", metadata.st_uid, ", not ", geteuid()),
                  "publish as the user who runs the server");
  }
  if ((metadata.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return Refuse(path, "is writable by others", "run `chmod go-w` on it");
  }
  return file;
}

absl::StatusOr<std::string> ReadTrusted(const std::string& path, size_t limit) {
  const absl::StatusOr<OpenFile> file = OpenTrusted(path);
  if (!file.ok()) return file.status();
  return file->ReadAtMost(limit);
}

// The manifest's path without links, if that is inside the channel.
absl::StatusOr<std::string> LocateManifest(const std::string& pointer_path,
                                           const std::string& manifest_path) {
  absl::StatusOr<std::string> manifest = ResolveLinks(manifest_path);
  if (!manifest.ok()) return WithRemedyIfMissing(manifest.status());
  const std::string releases = JoinPath(FolderOf(pointer_path), kReleasesFolder);
  const absl::StatusOr<std::string> real_releases = ResolveLinks(releases);
  if (!real_releases.ok() || !IsBelow(FolderOf(*manifest), *real_releases)) {
    return Refuse(*manifest, "lies outside the generations in " + releases,
                  absl::StrCat("a channel cannot be moved or copied, so ", kPublishAgain));
  }
  return manifest;
}

}  // namespace

absl::StatusOr<Release> ReadChannel(const std::string& pointer_path) {
  const absl::StatusOr<std::string> text = ReadTrusted(pointer_path, kMaxPointerBytes);
  if (!text.ok()) return text.status();
  const absl::StatusOr<std::string> manifest_path = ParsePointer(*text);
  if (!manifest_path.ok()) return BadFile(pointer_path, "channel", manifest_path.status());
  return ReadRelease(pointer_path, *manifest_path);
}

absl::StatusOr<Release> ReadRelease(const std::string& pointer_path,
                                    const std::string& manifest_path) {
  const absl::StatusOr<std::string> manifest = LocateManifest(pointer_path, manifest_path);
  if (!manifest.ok()) return manifest.status();
  const absl::StatusOr<std::string> text = ReadTrusted(*manifest, kMaxManifestBytes);
  if (!text.ok()) return text.status();
  absl::StatusOr<Release> release = ParseManifest(*text);
  if (!release.ok()) return BadFile(*manifest, "manifest", release.status());

  const std::string folder = FolderOf(*manifest);
  if (NameOf(folder) != release->generation) {
    return Refuse(*manifest, "is not in a folder named after its generation " + release->generation,
                  kPublishAgain);
  }
  if (ResolveLinks(FolderOf(release->executable)).value_or("") != folder) {
    return Refuse(release->executable, "is not directly in its generation's folder " + folder,
                  kPublishAgain);
  }
  absl::Status verified = VerifyExecutable(*release);
  if (verified.ok() && !release->tree_sha256.empty())
    verified = VerifyTree(folder, release->tree_sha256);
  if (!verified.ok()) return verified;
  const absl::StatusOr<std::string> previous =
      ParsePointer(ReadTrusted(JoinPath(folder, kPreviousName), kMaxPointerBytes).value_or(""));
  if (previous.ok()) release->predecessor = NameOf(FolderOf(*previous));
  return release;
}

absl::Status VerifyExecutable(const Release& release) {
  const std::string& path = release.executable;
  const absl::StatusOr<OpenFile> file = OpenTrusted(path);
  if (!file.ok()) return file.status();
  const mode_t mode = file->metadata().st_mode;
  if ((mode & S_IXUSR) == 0) return Refuse(path, "is not executable", "run `chmod u+x` on it");
  if ((mode & (S_ISUID | S_ISGID)) != 0) {
    return Refuse(path, "is setuid or setgid", "run `chmod ug-s` on it");
  }
  const absl::StatusOr<std::string> digest = file->Sha256();
  if (!digest.ok()) return digest.status();
  if (*digest != release.binary_sha256) {
    return Refuse(path,
                  absl::StrCat("changed after it was published: its SHA-256 digest is ", *digest,
                               ", not ", release.binary_sha256),
                  kPublishAgain);
  }
  return absl::OkStatus();
}

}  // namespace understudy
