#include "shells/process/confinement.h"

#include <sys/stat.h>

#include <filesystem>

#include "core/base/text.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

std::string TemporaryFolderOf(const ProcessTree& tree) {
  std::error_code missing;
  const std::filesystem::path parent = std::filesystem::temp_directory_path(missing);
  return (missing ? "/tmp" : parent) / tree.name();
}

std::vector<std::string> CachesOf(const Program& program) {
  std::vector<std::string> caches;
  // Not all of .npm: a server that npx has installed there may keep its data beside its code.
  if (const std::string home = VariableOf(program, "HOME"); !home.empty())
    caches = {home + "/.cache", home + "/.npm/_cacache", home + "/.npm/_logs"};
  caches.push_back(VariableOf(program, "XDG_CACHE_HOME"));
  // Such as Cargo's target and uv's .venv.
  for (const FolderEntry& entry : ListFolder(".")) {
    if (Exists(JoinPath(entry.name, "CACHEDIR.TAG"))) caches.push_back(entry.name);
  }
  // A server that lives in a cache keeps its data there.
  std::error_code failed;
  const std::string here = std::filesystem::current_path(failed) / "";
  std::erase_if(caches, [&](const std::string& cache) {
    return here.starts_with((std::filesystem::canonical(cache, failed) / "").native());
  });
  return caches;
}

}  // namespace

Landlock Confine(Program& program, const ProcessTree& tree, const std::vector<std::string>& logs) {
  Landlock landlock;
  if (const std::string folder = TemporaryFolderOf(tree); mkdir(folder.c_str(), S_IRWXU) == 0) {
    landlock.AllowAllBelow(folder);
    SetVariable(program, "TMPDIR", folder);
  }
  for (const char* device : {"null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts"})
    landlock.AllowWritesTo(Cat("/dev/", device));
  for (const std::string& cache : CachesOf(program)) landlock.AllowAllBelow(cache);
  for (const std::string& log : logs) landlock.AllowWritesTo(log);
  return landlock;
}

void RemoveTemporaryFolder(const ProcessTree& tree) {
  std::error_code left;
  std::filesystem::remove_all(TemporaryFolderOf(tree), left);
}

std::vector<std::string> LogsOf(const ProcessTree& tree) {
  std::vector<std::string> logs;
  for (const ProcessInfo& member : tree.Members()) {
    for (std::string& file : FilesAppendedToBy(member.id.pid)) {
      if (file.ends_with(".log")) logs.push_back(std::move(file));
    }
  }
  return logs;
}

}  // namespace understudy
