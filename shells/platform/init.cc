#include "shells/platform/init.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "shells/platform/blocked_signals.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

[[noreturn]] void ServeAsInit(pid_t child) {
  NameThisProcess("understudy-init");
  CloseFrom(STDIN_FILENO);
  sigset_t all;
  sigfillset(&all);
  while (true) {
    const int signal = sigwaitinfo(&all, nullptr);
    if (signal > 0 && signal != SIGCHLD) kill(child, signal);
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
  }
}

}  // namespace

void LeaveInitBehind() {
  if (getpid() != 1) return;
  const BlockedSignals blocked;
  signal(SIGCHLD, SIG_DFL);
  if (const pid_t child = fork(); child > 0) ServeAsInit(child);
}

}  // namespace understudy
