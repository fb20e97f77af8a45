#include "shells/process/reaper.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>
#include <vector>

#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr Duration kLongestGrace = 500ms;
constexpr Duration kLookInterval = 5ms;

// A leader that still runs has had its signal, and may be passing it on.
void SignalWhereDue(std::vector<Reaper::Order>& orders) {
  for (auto& [group, signal] : orders) {
    if (signal == SIGKILL || kill(group, 0) != 0 || IsExiting(group))
      kill(-group, std::exchange(signal, 0));
  }
  std::erase_if(orders, [](Reaper::Order order) { return kill(-order.group, 0) != 0; });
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

  std::vector<Reaper::Order> orders;
  for (Reaper::Order order{}; read(STDIN_FILENO, &order, sizeof order) == sizeof order;) {
    std::erase_if(orders, [&](Reaper::Order earlier) { return earlier.group == order.group; });
    if (order.signal != 0) orders.push_back(order);
  }
  SignalWhereDue(orders);
  for (Duration waited{}; !orders.empty() && waited < grace; waited += kLookInterval) {
    std::this_thread::sleep_for(kLookInterval);
    SignalWhereDue(orders);
  }
  for (const Reaper::Order order : orders) kill(-order.group, SIGKILL);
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

void Reaper::Tell(Order order) const {
  // If the reaper has been killed, there is nobody to tell and nothing to be done.
  [[maybe_unused]] const ssize_t written = write(pipe_.get(), &order, sizeof order);
}

}  // namespace understudy
