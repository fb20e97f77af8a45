#include "shells/platform/detached.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include "shells/platform/environment.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {

absl::StatusOr<Detached> StartDetached(const std::string& program, std::vector<std::string> words,
                                       std::vector<std::string> variables, bool reads_errors,
                                       int input) {
  std::optional<Pipe> errors = reads_errors ? MakePipe() : Pipe{};
  if (!errors) return FileError("make a pipe for", program);
  variables = OwnEnvironment(std::move(variables));
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  if (input >= 0) posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  if (reads_errors)
    posix_spawn_file_actions_adddup2(&files, errors->write_end.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  errno = posix_spawnp(&child, program.c_str(), &files, &attributes, ArrayForExec(words).data(),
                       ArrayForExec(variables).data());
  const absl::Status status = errno == 0 ? absl::OkStatus() : FileError("run", program);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (!status.ok()) return status;
  if (reads_errors) fcntl(errors->read_end.get(), F_SETFL, O_NONBLOCK);
  return Detached{child, std::move(errors->read_end)};
}

}  // namespace understudy
