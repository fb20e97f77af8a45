#include "shells/platform/init.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "shells/platform/linux.h"

namespace understudy {
namespace {

[[noreturn]] void ServeAsInit(pid_t child, const sigset_t& blocked) {
  NameThisProcess("understudy-init");
  CloseFrom(STDIN_FILENO);
  while (true) {
    const int signal = sigwaitinfo(&blocked, nullptr);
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
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &previous);
  signal(SIGCHLD, SIG_DFL);
  if (const pid_t child = fork(); child > 0) ServeAsInit(child, all);
  sigprocmask(SIG_SETMASK, &previous, nullptr);
}

}  // namespace understudy
