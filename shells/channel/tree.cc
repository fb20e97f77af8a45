#include "shells/channel/tree.h"

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

namespace fs = std::filesystem;

// A server that tries to write there quotes this name in its error.
constexpr const char* kTreeFolder = "read-only";
constexpr const char* kTreeList = "tree.txt";
constexpr size_t kLongestTreeList = size_t{256} << 20U;
constexpr size_t kLargestScript = size_t{1} << 20U;

absl::Status Explained(const fs::filesystem_error& error) {
  errno = error.code().value();
  return FileError("use", error.path1());
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return path == folder || IsBelow(path, folder);
}

mode_t FrozenMode(const struct stat& metadata) {
  return (metadata.st_mode & S_IXUSR) != 0 ? S_IRUSR | S_IXUSR : S_IRUSR;
}

absl::Status FreezeFile(const std::string& from, const std::string& to,
                        const std::string& earlier) {
  const absl::StatusOr<OpenFile> original = OpenFile::Open(from, O_RDONLY | O_NOFOLLOW);
  if (!original.ok()) return original.status();
  const mode_t mode = FrozenMode(original->metadata());
  if (struct stat known{};
      lstat(earlier.c_str(), &known) == 0 && known.st_mode == (S_IFREG | mode) &&
      HaveSameBytes(from, earlier).value_or(false) && ::link(earlier.c_str(), to.c_str()) == 0)
    return absl::OkStatus();
  const absl::StatusOr<OpenFile> copy = OpenFile::Create(to, mode);
  return copy.ok() ? original->CopyTo(*copy) : copy.status();
}

// Python's installers write the folder's own path into scripts and into files such as these.
bool LeadsBackTo(const std::string& source, const fs::path& file, bool is_run) {
  const bool is_read =
      file.extension() == ".pth" || file.filename().native().starts_with("__editable__");
  if (!is_run && !is_read) return false;
  const std::string text = ReadSmallFile(file, kLargestScript).value_or("");
  if (!is_read) return text.starts_with("#!" + source + "/");
  return std::ranges::any_of(std::array{"/", "\n", "'"}, [&](const char* end) {
    return (text + "\n").find(source + end) != std::string::npos;
  });
}

struct Freezer {
  absl::Status Freeze(const fs::path& folder) const {
    const fs::path copy = (tree / folder.lexically_relative(source)).lexically_normal();
    fs::create_directory(copy);
    fs::permissions(copy, fs::perms::owner_all);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (absl::Status frozen = FreezeEntry(entry); !frozen.ok()) return frozen;
    }
    fs::permissions(copy, fs::perms::owner_read | fs::perms::owner_exec);
    return absl::OkStatus();
  }

  absl::Status FreezeEntry(const fs::directory_entry& entry) const {
    const fs::path& path = entry.path();
    const fs::path way = path.lexically_relative(source);
    if (way == ".git" || IsAmong(path.native(), left_out)) return absl::OkStatus();
    if (entry.is_symlink()) {
      const fs::path target = fs::weakly_canonical(path.parent_path() / fs::read_symlink(path));
      if (!IsWithin(target, source))
        return absl::FailedPreconditionError(Cat(path.native(), " is a link to ", target.native(),
                                                 ", which would not be frozen; put a copy in its "
                                                 "place, or give --tree a folder that holds both"));
      fs::create_symlink(target.lexically_relative(path.parent_path()), tree / way);
      return absl::OkStatus();
    }
    if (entry.is_directory()) return Freeze(path);
    if (LeadsBackTo(source, path, /*is_run=*/false))
      return absl::FailedPreconditionError(Cat(
          path.native(),
          " would load the original code; install the package without -e, or with --no-editable"));
    if (entry.is_regular_file()) return FreezeFile(path, tree / way, earlier / way);
    return absl::FailedPreconditionError(
        Cat(path.native(), " is no file, folder or link; remove it"));
  }

  fs::path source;
  fs::path tree;
  fs::path earlier;
  const std::vector<std::string>& left_out;
};

// Each line is a name, escaped, then a tab and what that is. They are sorted.
absl::StatusOr<std::string> ListTree(const std::string& generation_folder) try {
  const fs::path tree = JoinPath(generation_folder, kTreeFolder);
  std::set<std::string> lines;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tree)) {
    std::string what = "folder";
    if (entry.is_symlink()) {
      what = "link " + absl::CEscape(fs::read_symlink(entry).native());
    } else if (!entry.is_directory()) {
      const absl::StatusOr<OpenFile> file = OpenFile::Open(entry.path(), O_RDONLY | O_NOFOLLOW);
      const absl::StatusOr<std::string> digest = file.ok() ? file->Sha256() : file.status();
      if (!digest.ok()) return digest.status();
      what = Cat(FrozenMode(file->metadata()) == S_IRUSR ? "file " : "program ", *digest);
    }
    lines.insert(
        Cat(absl::CEscape(entry.path().lexically_relative(tree).native()), "\t", what, "\n"));
  }
  std::string list;
  for (const std::string& line : lines) list += line;
  return list;
} catch (const fs::filesystem_error& error) {
  return Explained(error);
}

std::map<std::string_view, std::string_view> EntriesIn(std::string_view list) {
  std::map<std::string_view, std::string_view> entries;
  for (const std::string_view line : Lines(list)) entries[line.substr(0, line.find('\t'))] = line;
  return entries;
}

// Where a path would begin in `word`, as in --data=PATH, NODE_PATH=PATH, -I/PATH and file:///PATH.
size_t StartOfPath(const std::string& word) {
  constexpr std::string_view kFileUrl = "file://";
  const size_t slash = word.find('/');
  const size_t start = word.find('=') < slash ? word.find('=') + 1 : 0;
  if (word.substr(start).starts_with(kFileUrl)) return start + kFileUrl.size();
  return word.starts_with('-') && slash == 2 ? slash : start;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> IntoTree(std::vector<std::string> command,
                                                  const std::string& source,
                                                  const std::string& generation_folder) {
  if (LeadsBackTo(source, command[0], /*is_run=*/true))
    return absl::FailedPreconditionError(
        Cat("the #! line of ", command[0], " names an interpreter under ", source,
            ", so it would run the original; put that interpreter before it in the command"));
  bool has_any = false;
  for (std::string& word : command) {
    const size_t start = StartOfPath(word);
    const std::string given = word.substr(start);
    // A bare word, as in `python -m server`, is no path even if a folder has its name.
    if (given.find_first_of("/.") == std::string::npos) continue;
    const absl::StatusOr<std::string> path = ResolveLinks(given);
    if (!path.ok() && given.find('/') != std::string::npos &&
        IsWithin(ResolveLinks(FolderOf(given)).value_or(""), source))
      return absl::NotFoundError(Cat(
          given, " does not exist; if the server is to make it, choose a place outside ", source));
    if (!path.ok() || !IsWithin(*path, source)) continue;
    word.replace(start, std::string::npos,
                 JoinPath(generation_folder, kTreeFolder) + path->substr(source.size()));
    has_any = true;
  }
  if (has_any) return command;
  return absl::InvalidArgumentError(
      Cat("no word of the command is a path under ", source,
          ", so the release would not run the frozen code; name its script by its path"));
}

absl::StatusOr<std::string> FreezeTree(const std::string& source,
                                       const std::vector<std::string>& left_out,
                                       const std::string& generation_folder,
                                       const std::string& earlier_folder) try {
  const Freezer freezer{
      source, JoinPath(generation_folder, kTreeFolder),
      JoinPath(earlier_folder.empty() ? generation_folder : earlier_folder, kTreeFolder), left_out};
  if (absl::Status frozen = freezer.Freeze(source); !frozen.ok()) return frozen;
  // Of the copy: the original may be changing.
  const absl::StatusOr<std::string> list = ListTree(generation_folder);
  if (!list.ok()) return list.status();
  const absl::StatusOr<OpenFile> file =
      OpenFile::Create(JoinPath(generation_folder, kTreeList), S_IRUSR, *list);
  if (!file.ok()) return file.status();
  if (!SyncFileSystemOf(file->descriptor())) return FileError("flush", generation_folder);
  return HexSha256Of(*list);
} catch (const fs::filesystem_error& error) {
  return Explained(error);
}

absl::Status VerifyTree(const std::string& generation_folder, const std::string& digest) {
  const absl::StatusOr<std::string> list = ListTree(generation_folder);
  if (!list.ok()) return list.status();
  if (HexSha256Of(*list) == digest) return absl::OkStatus();
  const std::string published =
      ReadSmallFile(JoinPath(generation_folder, kTreeList), kLongestTreeList).value_or("");
  const auto now = EntriesIn(*list);
  const auto then = EntriesIn(published);
  std::vector<std::pair<std::string_view, std::string_view>> changed;
  std::ranges::set_symmetric_difference(now, then, std::back_inserter(changed));
  return absl::FailedPreconditionError(Cat(
      JoinPath(generation_folder, kTreeFolder), "/", changed.empty() ? "" : changed[0].first,
      " changed after it was published; a server must keep its data elsewhere. Move any out, and "
      "make a new release with `understudy publish`"));
}

absl::Status ExpectNoDataInTree(const std::string& generation_folder) {
  const absl::StatusOr<std::string> published =
      ReadSmallFile(JoinPath(generation_folder, kTreeList), kLongestTreeList);
  if (!published.ok()) return absl::OkStatus();
  const auto known = EntriesIn(*published);
  const std::string list = ListTree(generation_folder).value_or("");
  for (const auto& [name, line] : EntriesIn(list)) {
    if (!known.contains(name) || known.at(name) != line)
      return absl::FailedPreconditionError(
          Cat(JoinPath(generation_folder, kTreeFolder), "/", name,
              " was written into the current release, and no other would have it; move it out, and "
              "tell the server to keep its data there"));
  }
  return absl::OkStatus();
}

void RemoveGeneration(const std::string& generation_folder) {
  std::error_code failed;
  fs::permissions(generation_folder, fs::perms::owner_all, failed);
  for (fs::recursive_directory_iterator entry(generation_folder, failed), end;
       !failed && entry != end; entry.increment(failed)) {
    if (fs::is_directory(entry->symlink_status(failed)))
      fs::permissions(entry->path(), fs::perms::owner_all, failed);
  }
  fs::remove_all(generation_folder, failed);
}

}  // namespace understudy
