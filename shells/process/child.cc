#include "shells/process/child.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "core/base/text.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr std::array<std::string_view, 3> kWithheld{
    "LIBMCP_RELEASE_CHANNEL", "LIBMCP_RELEASE_GENERATION", "LIBMCP_HANDOFF_SOCKET"};

std::string_view VariableName(std::string_view assignment) {
  return assignment.substr(0, assignment.find('='));
}

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& each : strings) pointers.push_back(const_cast<char*>(each.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Other threads may hold locks, so nothing here may allocate.
[[noreturn]] void BecomeProgram(char* const* arguments, char* const* environment,
                                const std::array<int, 3>& standard, int report,
                                const Reaper& reaper, int if_orphaned) {
  // A group alone would be in the terminal's background, where a prompt for a password stops the
  // process for good. With no terminal, the prompt fails and says so.
  setsid();
  reaper.Watch(getpid(), if_orphaned);
  SignalOnParentDeath(if_orphaned);
  for (int target = 0; target < 3; ++target) dup2(standard[target], target);
  CloseOnExecFrom(3);
  // Twice, since ignoring a signal is what discards a pending one, such as the reaper's SIGPIPE.
  signal(SIGPIPE, SIG_IGN);
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  environ = const_cast<char**>(environment);  // execvpe would search our own PATH.
  execvp(arguments[0], arguments);
  const int error = errno;
  [[maybe_unused]] const ssize_t written = write(report, &error, sizeof error);
  _exit(EXIT_FAILURE);
}

absl::Status CannotRun(const std::string& program, int error) {
  std::string message = Cat("cannot run '", program, "': ", ErrorText(error));
  if (program.find('/') == std::string::npos) {
    if (error == ENOENT) message += "; it is not on PATH: install it, or give its absolute path";
  } else if (error == ENOENT && access(program.c_str(), F_OK) == 0) {
    message += "; the file exists, so check the interpreter on its #! line, and its line ends";
  } else if (error == EACCES) {
    message += "; make it executable, or put its interpreter before it";
  }
  return absl::NotFoundError(message);
}

}  // namespace

Program ProgramOf(const Release& release, Program extras) {
  extras.command.insert(extras.command.begin(), release.arguments.begin(), release.arguments.end());
  extras.command.insert(extras.command.begin(), release.executable);
  return extras;
}

std::string SearchedPath(const Program& program) {
  const auto path = std::ranges::find(program.environment, "PATH", VariableName);
  return path != program.environment.end() ? *path : "PATH=/bin:/usr/bin";
}

std::vector<std::string> ChildEnvironment(const std::vector<std::string>& additions) {
  std::vector<std::string> environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const auto is_same = [&](std::string_view other) {
      return VariableName(other) == VariableName(*variable);
    };
    if (std::none_of(kWithheld.begin(), kWithheld.end(), is_same) &&
        std::none_of(additions.begin(), additions.end(), is_same)) {
      environment.emplace_back(*variable);
    }
  }
  environment.insert(environment.end(), additions.begin(), additions.end());
  return environment;
}

absl::StatusOr<Child> Child::Spawn(const Program& program, const Reaper& reaper, int if_orphaned) {
  KeepWorkingFolder();
  std::optional<Pipe> input = MakePipe();
  std::optional<Pipe> output = MakePipe();
  std::optional<Pipe> errors = MakePipe();
  std::optional<Pipe> report = MakePipe();
  if (!input || !output || !errors || !report)
    return absl::UnavailableError("cannot make a pipe: " + ErrorText());
  const std::vector<char*> arguments = Pointers(program.command);
  const std::vector<char*> environment = Pointers(program.environment);

  // Until it has reset them, the child would run our signal handlers.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const pid_t pid = _Fork();  // Unlike fork(), it runs no library's handlers.
  if (pid == 0) {
    BecomeProgram(arguments.data(), environment.data(),
                  {input->read_end.get(), output->write_end.get(), errors->write_end.get()},
                  report->write_end.get(), reaper, if_orphaned);
  }
  int error = errno;
  report->write_end = {};
  const bool failed = pid < 0 || read(report->read_end.get(), &error, sizeof error) > 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (pid < 0) return absl::UnavailableError("cannot start a process: " + ErrorText(error));
  if (failed) {
    reaper.Forget(pid);
    waitpid(pid, nullptr, 0);
    return CannotRun(program.command[0], error);
  }
  Pipes pipes{std::move(input->write_end), std::move(output->read_end),
              std::move(errors->read_end)};
  for (const Descriptor* end : {&pipes.input, &pipes.output, &pipes.errors})
    fcntl(end->get(), F_SETFL, O_NONBLOCK);
  return Child(pid, reaper, std::move(pipes));
}

Child::Child(Child&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), reaper_(other.reaper_), pipes_(std::move(other.pipes_)) {}

Child::~Child() {
  if (pid_ == 0) return;
  SignalGroup(SIGKILL);
  reaper_.Forget(pid_);
  waitpid(pid_, nullptr, WNOHANG);
}

std::optional<Child::Exit> Child::FindExit() const {
  siginfo_t info{};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
    return std::nullopt;
  return info.si_code == CLD_EXITED ? Exit{info.si_status, 0} : Exit{0, info.si_status};
}

void Child::SignalGroup(int signal) const { kill(-pid_, signal); }

void Child::SignalLeader(int signal) const { kill(pid_, signal); }

}  // namespace understudy
