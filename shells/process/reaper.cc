#include "shells/process/reaper.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <vector>

#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr Duration kLongestGrace = 500ms;
constexpr Duration kLookInterval = 5ms;

// Signals every group, and drops those that are gone.
void SignalAll(std::vector<pid_t>& groups, int signal) {
  std::erase_if(groups, [&](pid_t group) { return kill(-group, signal) != 0; });
}

[[noreturn]] void Reap(int pipe, Duration grace) {
  // Out of our session and deaf to signals, it survives whatever is aimed at our group.
  setsid();
  NameThisProcess("understudy-reap");
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  dup2(pipe, STDIN_FILENO);
  CloseFrom(STDOUT_FILENO);  // The client must see the end of our output when we die.

  std::vector<pid_t> groups;
  for (pid_t message = 0; read(STDIN_FILENO, &message, sizeof message) == sizeof message;) {
    if (message > 0) groups.push_back(message);
    std::erase(groups, -message);
  }
  SignalAll(groups, SIGTERM);
  for (Duration waited{}; !groups.empty() && waited < grace; waited += kLookInterval) {
    std::this_thread::sleep_for(kLookInterval);
    SignalAll(groups, 0);
  }
  SignalAll(groups, SIGKILL);
  _exit(0);
}

}  // namespace

absl::StatusOr<Reaper> Reaper::Start(Duration grace) {
  std::optional<Pipe> pipe = MakePipe();
  const pid_t pid = pipe ? fork() : -1;
  if (pid < 0) return absl::UnavailableError("cannot start the reaper: " + ErrorText());
  if (pid == 0) Reap(pipe->read_end.get(), std::min(grace, kLongestGrace));
  fcntl(pipe->write_end.get(), F_SETFL, O_NONBLOCK);  // A stopped reaper must not stop us.
  return Reaper(pid, std::move(pipe->write_end));
}

Reaper::~Reaper() {
  if (!pipe_) return;
  pipe_ = {};
  kill(pid_, SIGCONT);
  waitpid(pid_, nullptr, 0);
}

void Reaper::Tell(pid_t message) const {
  // If the reaper has been killed, there is nobody to tell and nothing to be done.
  [[maybe_unused]] const ssize_t written = write(pipe_.get(), &message, sizeof message);
}

}  // namespace understudy
