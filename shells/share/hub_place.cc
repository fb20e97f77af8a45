#include "shells/share/hub_place.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>
#include <vector>

#include "core/base/text.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/platform/process_table.h"

namespace understudy {
namespace {

constexpr const char* kHubVariable = "UNDERSTUDY_HUB";

}  // namespace

absl::StatusOr<std::string> HubSocketPath(const std::string& key) {
  if (absl::Status secured = SecureFolder(RuntimeFolder(), /*create=*/true, kRuntimeFolderVariable);
      !secured.ok())
    return secured;
  return Cat(RuntimeFolder(), "/", key, ".hub");
}

absl::StatusOr<Descriptor> StartHub() {
  std::optional<Pipe> errors = MakePipe();
  if (!errors) return FileError("make a pipe for", "the hub");
  std::vector<std::string> words = CommandLineOf(getpid());
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string mark = Cat(kHubVariable, "=1");
  std::vector<char*> environment{mark.data()};
  for (char** variable = environ; *variable != nullptr; ++variable)
    environment.push_back(*variable);
  environment.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, errors->write_end.get(), STDERR_FILENO);
  pid_t child = 0;
  errno =
      posix_spawn(&child, OwnPath().c_str(), &files, nullptr, arguments.data(), environment.data());
  const absl::Status status = errno == 0 ? absl::OkStatus() : FileError("run", OwnPath());
  posix_spawn_file_actions_destroy(&files);
  if (!status.ok()) return status;
  waitpid(child, nullptr, 0);  // It forks at once.
  fcntl(errors->read_end.get(), F_SETFL, O_NONBLOCK);
  return std::move(errors->read_end);
}

bool BecomeHubIfAsked() {
  if (std::getenv(kHubVariable) == nullptr) return false;
  unsetenv(kHubVariable);
  CloseFrom(STDERR_FILENO + 1);
  if (daemon(/*nochdir=*/1, /*noclose=*/1) != 0) _exit(EXIT_FAILURE);
  return true;
}

absl::StatusOr<std::optional<HubLock>> HubLock::Take(const std::string& socket) {
  const std::string path = socket + "-lock";
  for (; !ConnectTo(socket).ok(); std::this_thread::sleep_for(5ms)) {
    Descriptor file(
        open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
    if (!file) return FileError("make", path);
    // Its last holder removes it.
    if (struct stat found{}; flock(file.get(), LOCK_EX | LOCK_NB) == 0 &&
                             fstat(file.get(), &found) == 0 && found.st_nlink > 0)
      return std::optional(HubLock(path, std::move(file)));
  }
  return std::optional<HubLock>();
}

HubLock::~HubLock() {
  if (file_) unlink(path_.c_str());
}

}  // namespace understudy
