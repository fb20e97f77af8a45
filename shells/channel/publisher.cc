#include "shells/channel/publisher.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "shells/channel/channel.h"
#include "shells/channel/manifest.h"
#include "shells/channel/tree.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr const char* kManifestName = "manifest.json";

constexpr const char* kLauncherName = "launch";
constexpr const char* kUnfinishedName = ".unfinished";
constexpr mode_t kFolderMode = 0700;
constexpr mode_t kDocumentMode = 0600;
constexpr mode_t kExecutableMode = 0500;
constexpr size_t kGenerationBytes = 32;

absl::Status Explain(const std::string& context, const absl::Status& cause) {
  return {cause.code(), absl::StrCat(context, ": ", cause.message())};
}

absl::Status MakeFolders(const std::string& path) {
  if (Exists(path) || path == FolderOf(path)) return absl::OkStatus();
  absl::Status parent = MakeFolders(FolderOf(path));
  if (!parent.ok()) return parent;
  if (mkdir(path.c_str(), kFolderMode) != 0) {
    return errno == EEXIST ? absl::OkStatus() : FileError("make the folder", path);
  }
  if (chmod(path.c_str(), kFolderMode) != 0) return FileError("set the mode of", path);
  return SyncFolder(FolderOf(path));
}

absl::Status WriteDurably(const std::string& path, mode_t mode, std::string_view bytes) {
  const absl::StatusOr<OpenFile> file = OpenFile::Create(path, mode, bytes);
  return file.ok() ? file->Sync() : file.status();
}

absl::Status WriteDocument(const std::string& path, const absl::StatusOr<std::string>& text) {
  if (!text.ok()) return Explain("cannot write " + path, text.status());
  return WriteDurably(path, kDocumentMode, *text);
}

// Held until the result is destroyed or the process dies, so it is never stale.
absl::StatusOr<OpenFile> LockFolder(const std::string& path) {
  absl::StatusOr<OpenFile> folder = OpenFile::Open(path, O_RDONLY | O_DIRECTORY);
  while (folder.ok() && flock(folder->descriptor(), LOCK_EX) != 0) {
    if (errno != EINTR) return FileError("lock", path);
  }
  return folder;
}

absl::Status SwapPointer(const std::string& channel, const std::string& manifest_path) {
  const std::string draft = JoinPath(FolderOf(channel), "." + NameOf(channel) + ".tmp");
  unlink(draft.c_str());  // A publisher that was killed may have left one.
  const absl::Status swapped =
      PutInPlace(WriteDocument(draft, FormatPointer(manifest_path)), draft, channel);
  return swapped.ok() ? SyncFolder(FolderOf(channel)) : swapped;
}

// The next two skip the checks of ReadChannel: a damaged release is a reason to leave it.
absl::StatusOr<std::string> PeekPointer(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadSmallFile(path, kMaxPointerBytes);
  if (!text.ok()) return text.status();
  absl::StatusOr<std::string> manifest_path = ParsePointer(*text);
  if (!manifest_path.ok()) return Explain(path + " is not a valid channel", manifest_path.status());
  return manifest_path;
}

absl::StatusOr<Release> PeekManifest(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadSmallFile(path, kMaxManifestBytes);
  if (!text.ok()) return text.status();
  absl::StatusOr<Release> release = ParseManifest(*text);
  if (!release.ok()) return Explain(path + " is not a valid manifest", release.status());
  return release;
}

struct CurrentRelease {
  std::string manifest_path;
  Release release;
};

// Nothing, for a channel that does not exist yet.
absl::StatusOr<std::optional<CurrentRelease>> FindCurrentRelease(const std::string& channel) {
  const absl::StatusOr<std::string> manifest_path = PeekPointer(channel);
  if (absl::IsNotFound(manifest_path.status())) return std::optional<CurrentRelease>();
  const absl::StatusOr<Release> release =
      manifest_path.ok() ? PeekManifest(*manifest_path) : manifest_path.status();
  if (!release.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(release.status().message(), "; remove ",
                                                      channel, " to start the channel afresh"));
  }
  return std::optional<CurrentRelease>({*manifest_path, *release});
}

absl::StatusOr<std::string> FindProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (!Exists(name)) return FileError("find", name);
    if (IsProgram(name)) return name;
    return absl::FailedPreconditionError(name + " is not an executable file; check its mode");
  }
  const char* const variable = std::getenv("PATH");
  const std::string search_path = variable != nullptr ? variable : kDefaultSearchPath;
  if (const std::optional<std::string> found = FindOnPath(name, search_path)) return *found;
  return absl::NotFoundError(absl::StrCat("cannot find ", name, " on PATH (", search_path,
                                          "); for a file in this folder, write ./", name));
}

std::string ServerNameFor(const std::string& program) {
  std::string name = NameOf(program).substr(0, kMaxServerNameBytes);
  std::replace_if(name.begin(), name.end(), std::not_fn(IsServerNameCharacter), '-');
  return name;
}

// The copy keeps its name, which interpreters and multi-call programs go by.
std::string FileNameFor(const std::string& program) {
  const std::string name = NameOf(program);
  return name == kManifestName || name == kPreviousName || name == kUnfinishedName
             ? "server-" + name
             : name;
}

absl::Status CopyProgram(const std::string& from, const std::string& to) {
  const absl::StatusOr<OpenFile> original = OpenFile::Open(from, O_RDONLY);
  if (!original.ok()) return original.status();
  const absl::StatusOr<OpenFile> copy = OpenFile::Create(to, kExecutableMode);
  if (!copy.ok()) return copy.status();
  const absl::Status copied = original->CopyTo(*copy);
  return copied.ok() ? copy->Sync() : copied;
}

// The launcher names the tree's digest, so that its own stands for the whole release.
absl::Status FreezeFolder(Release& release, const PublishRequest& request,
                          const std::string& program,
                          const std::optional<CurrentRelease>& current) {
  const std::string folder = FolderOf(release.executable);
  const absl::StatusOr<std::string> source = ResolveLinks(request.tree);
  if (!source.ok()) return source.status();
  release.arguments.insert(release.arguments.begin(), std::filesystem::absolute(program));
  absl::StatusOr<std::vector<std::string>> command = IntoTree(release.arguments, *source, folder);
  if (!command.ok()) return command.status();
  release.arguments = *std::move(command);
  const std::string releases = FolderOf(folder);
  const absl::StatusOr<std::string> digest =
      FreezeTree(*source, {releases, ResolveLinks(request.channel).value_or("")}, folder,
                 current ? FolderOf(current->manifest_path) : "");
  if (!digest.ok()) return digest.status();
  release.tree_sha256 = *digest;
  return WriteDurably(
      release.executable, kExecutableMode,
      absl::StrCat("#!/bin/sh\n# The tree's SHA-256 digest is ", *digest, ".\nexec \"$@\"\n"));
}

// What a publisher that was killed has left. Requires the lock.
void RemoveUnfinished(const std::string& releases) {
  for (const FolderEntry& entry : ListFolder(releases)) {
    const std::string folder = JoinPath(releases, entry.name);
    if (Exists(JoinPath(folder, kUnfinishedName))) RemoveGeneration(folder);
  }
}

// Fills the generation's folder, durably, and returns the manifest's path.
absl::StatusOr<std::string> WriteGeneration(Release release, const PublishRequest& request,
                                            const std::string& program,
                                            const std::optional<CurrentRelease>& current) {
  const std::string folder = FolderOf(release.executable);
  absl::Status status = MakeFolders(folder);
  if (status.ok()) status = WriteDocument(JoinPath(folder, kUnfinishedName), "");
  if (!status.ok()) return status;
  status = request.tree.empty() ? CopyProgram(program, release.executable)
                                : FreezeFolder(release, request, program, current);
  if (!status.ok()) return status;
  // Of the copy: the original may be changing.
  const absl::StatusOr<OpenFile> copy = OpenFile::Open(release.executable, O_RDONLY);
  const absl::StatusOr<std::string> digest = copy.ok() ? copy->Sha256() : copy.status();
  if (!digest.ok()) return digest.status();
  release.binary_sha256 = *digest;
  const std::string manifest_path = JoinPath(folder, kManifestName);
  status = WriteDocument(manifest_path, FormatManifest(release));
  if (status.ok() && current.has_value()) {
    status = WriteDocument(JoinPath(folder, kPreviousName), FormatPointer(current->manifest_path));
  }
  if (status.ok()) status = SyncFolder(folder);
  if (!status.ok()) return status;
  return manifest_path;
}

// All of the new release but its digest, if it may be published.
absl::StatusOr<Release> PlanRelease(const PublishRequest& request, const std::string& releases,
                                    const std::optional<CurrentRelease>& current) {
  const absl::StatusOr<std::string> real_releases = ResolveLinks(releases);
  if (!real_releases.ok()) return real_releases.status();
  Release release;
  // Random rather than derived from the contents: publishing the same file again is how an operator
  // asks sessions to try it again, and each generation has its own predecessor.
  release.generation = absl::BytesToHexString(RandomBytes(kGenerationBytes));
  release.server = request.name;
  if (release.server.empty()) {
    release.server = current
                         ? current->release.server
                         : ServerNameFor(request.tree.empty()
                                             ? request.executable
                                             : ResolveLinks(request.tree).value_or(request.tree));
  }
  release.executable =
      JoinPath(JoinPath(*real_releases, release.generation),
               request.tree.empty() ? FileNameFor(request.executable) : kLauncherName);
  release.label = request.label;
  release.arguments = request.arguments;
  release.epochs = request.epochs;
  // Else no second session could open the state that the first one wrote.
  if (release.epochs && std::count(release.epochs->readable.begin(), release.epochs->readable.end(),
                                   release.epochs->writable) == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("a release must read the epoch that it writes; add ", release.epochs->writable,
                     " to --reads"));
  }
  if (!current.has_value()) return release;
  if (const std::optional<std::string> why = WhyCannotFollow(current->release, release)) {
    return absl::FailedPreconditionError(
        absl::StrCat("the release cannot follow the one in ", request.channel, ": ", *why,
                     "; check --name, --reads and --writes, or use a new channel"));
  }
  return release;
}

}  // namespace

absl::StatusOr<Release> Publish(const PublishRequest& request,
                                const std::function<absl::Status(const Release&)>& prove) {
  if (NameOf(request.channel).empty() || NameOf(request.channel) == kReleasesFolder) {
    return absl::InvalidArgumentError("\"" + request.channel +
                                      "\" cannot be a channel; name a file such as stable.json");
  }
  const absl::StatusOr<std::string> program = FindProgram(request.executable);
  if (!program.ok()) return program.status();
  const std::string releases = JoinPath(FolderOf(request.channel), kReleasesFolder);
  absl::Status status = MakeFolders(releases);
  if (!status.ok()) return status;
  const absl::StatusOr<OpenFile> lock = LockFolder(releases);
  if (!lock.ok()) return lock.status();
  const absl::StatusOr<std::optional<CurrentRelease>> current = FindCurrentRelease(request.channel);
  if (!current.ok()) return current.status();
  const absl::StatusOr<Release> plan = PlanRelease(request, releases, *current);
  if (!plan.ok()) return plan.status();

  if (*current) status = ExpectNoDataInTree(FolderOf((*current)->manifest_path));
  if (!status.ok()) return status;
  RemoveUnfinished(releases);
  const std::string folder = FolderOf(plan->executable);
  const absl::StatusOr<std::string> manifest = WriteGeneration(*plan, request, *program, *current);
  absl::StatusOr<Release> release =
      manifest.ok() ? ReadRelease(request.channel, *manifest) : manifest.status();
  status = release.ok() ? prove(*release) : release.status();
  // A program that rewrites itself when it runs would be refused by every session.
  if (status.ok()) status = ReadRelease(request.channel, *manifest).status();
  if (status.ok() && unlink(JoinPath(folder, kUnfinishedName).c_str()) != 0)
    status = FileError("finish", folder);
  // A script in dist/ may keep its data one folder up.
  if (status.ok() && !request.tree.empty() && chmod(folder.c_str(), kExecutableMode) != 0)
    status = FileError("protect", folder);
  if (status.ok()) status = SyncFolder(folder);
  if (!status.ok()) {
    RemoveGeneration(folder);
    return status;
  }
  status = SwapPointer(request.channel, *manifest);
  if (!status.ok()) return status;
  return release;
}

absl::StatusOr<Release> Rollback(const std::string& channel) {
  const absl::StatusOr<OpenFile> lock = LockFolder(JoinPath(FolderOf(channel), kReleasesFolder));
  if (!lock.ok()) return Explain("nothing was published to " + channel, lock.status());
  const absl::StatusOr<std::string> current_manifest = PeekPointer(channel);
  if (!current_manifest.ok()) return current_manifest.status();
  const absl::StatusOr<std::string> manifest =
      PeekPointer(JoinPath(FolderOf(*current_manifest), kPreviousName));
  if (absl::IsNotFound(manifest.status())) {
    return absl::FailedPreconditionError(
        channel + " records no release before its current one; publish the one that you want");
  }
  if (!manifest.ok()) return manifest.status();
  if (absl::Status bare = ExpectNoDataInTree(FolderOf(*current_manifest)); !bare.ok()) return bare;
  absl::StatusOr<Release> release = ReadRelease(channel, *manifest);
  if (!release.ok()) return Explain("cannot roll " + channel + " back", release.status());

  // No session can have started on a manifest that is unreadable.
  if (const absl::StatusOr<Release> current = PeekManifest(*current_manifest); current.ok()) {
    if (const std::optional<std::string> why = WhyCannotFollow(*current, *release)) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot roll ", channel, " back: ", *why, "; publish a mended release"));
    }
  }
  const absl::Status swapped = SwapPointer(channel, *manifest);
  if (!swapped.ok()) return swapped;
  return release;
}

absl::StatusOr<Release> PeekChannel(const std::string& channel) {
  const absl::StatusOr<std::string> manifest = PeekPointer(channel);
  return manifest.ok() ? PeekManifest(*manifest) : manifest.status();
}

absl::StatusOr<std::vector<PublishedRelease>> ListReleases(const std::string& channel) {
  const absl::StatusOr<Release> current = PeekChannel(channel);
  if (!current.ok()) return current.status();

  std::vector<PublishedRelease> all;
  std::multimap<std::string, std::string> neighbours;
  const std::string releases = JoinPath(FolderOf(channel), kReleasesFolder);
  for (const FolderEntry& entry : ListFolder(releases)) {
    const std::string folder = JoinPath(releases, entry.name);
    const std::string manifest = JoinPath(folder, kManifestName);
    const absl::StatusOr<Release> release = PeekManifest(manifest);
    struct stat written = {};
    if (!release.ok() || release->server != current->server ||
        stat(manifest.c_str(), &written) != 0 || Exists(JoinPath(folder, kUnfinishedName)))
      continue;
    const auto since_epoch = std::chrono::seconds(ModifiedAt(written).tv_sec) +
                             std::chrono::nanoseconds(ModifiedAt(written).tv_nsec);
    all.push_back({*release, std::chrono::system_clock::time_point(since_epoch),
                   release->generation == current->generation});
    if (const absl::StatusOr<std::string> previous = PeekPointer(JoinPath(folder, kPreviousName));
        previous.ok()) {
      neighbours.emplace(release->generation, NameOf(FolderOf(*previous)));
      neighbours.emplace(NameOf(FolderOf(*previous)), release->generation);
    }
  }

  // Channels may share the folder. Ours are linked by what each replaced; libmcp leaves no links.
  std::set<std::string> ours{current->generation};
  for (std::vector<std::string> open{current->generation}; !open.empty();) {
    const std::string generation = std::move(open.back());
    open.pop_back();
    for (auto [link, end] = neighbours.equal_range(generation); link != end; ++link) {
      if (ours.insert(link->second).second) open.push_back(link->second);
    }
  }
  std::erase_if(all, [&](const PublishedRelease& each) {
    return !ours.contains(each.release.generation) && each.release.provenance.empty();
  });
  std::ranges::sort(all, std::greater(), &PublishedRelease::published_at);
  return all;
}

std::vector<std::vector<std::string>> ExecutablesOf(const std::string& channel) {
  std::vector<std::vector<std::string>> commands;
  for (const PublishedRelease& each :
       ListReleases(channel).value_or(std::vector<PublishedRelease>()))
    commands.push_back(each.release.tree_sha256.empty() ? std::vector{each.release.executable}
                                                        : each.release.arguments);
  return commands;
}

}  // namespace understudy
