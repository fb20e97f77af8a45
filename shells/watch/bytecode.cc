#include "shells/watch/bytecode.h"

#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <vector>

#include "shells/platform/environment.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

// Bytecode that was written this long after the last save was made from that save.
constexpr time_t kSecondsInDoubt = 2;

void RemoveBytecodeOf(const std::string& source, time_t saved_at) {
  const std::string name = NameOf(source);
  const std::string stem = name.substr(0, name.rfind('.') + 1);
  const std::string prefix = OwnVariable("PYTHONPYCACHEPREFIX");
  const std::string cache = prefix.empty() ? JoinPath(FolderOf(source), "__pycache__")
                                           : prefix + ResolveLinks(FolderOf(source)).value_or("");
  for (const FolderEntry& entry : ListFolder(cache)) {
    const std::string path = JoinPath(cache, entry.name);
    struct stat compiled {};
    if (entry.name.starts_with(stem) && entry.name.ends_with(".pyc") &&
        stat(path.c_str(), &compiled) == 0 && compiled.st_mtime <= saved_at + kSecondsInDoubt)
      unlink(path.c_str());
  }
}

}  // namespace

void StaleBytecode::OnSaved(const std::string& path) {
  if (!path.ends_with(".py")) return;
  sources_.insert(path);
  sources_.insert(ResolveLinks(path).value_or(path));
}

void StaleBytecode::Remove() {
  std::erase_if(sources_, [](const std::string& source) {
    struct stat saved {};
    if (stat(source.c_str(), &saved) != 0) return true;
    // The time of the change, since a copy may keep an older time of modification.
    RemoveBytecodeOf(source, saved.st_ctime);
    return std::time(nullptr) > saved.st_ctime + kSecondsInDoubt;
  });
}

}  // namespace understudy
