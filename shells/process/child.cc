#include "shells/process/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <span>
#include <utility>

#include "core/base/text.h"
#include "core/event.h"
#include "shells/platform/blocked_signals.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/process/confinement.h"

namespace understudy {
namespace {

constexpr int kShellStatusForSignals = 128;
// A daemon forks twice, and may do so between our look at the list of processes and at each one.
constexpr int kLooksForAnHeir = 3;

// Other threads may hold locks, so nothing here may allocate. It reports its pid, and then errno
// if it fails.
[[noreturn]] void BecomeProgram(const Executable& executable, std::span<const int> inherited,
                                int report, uint64_t mark, ChildRole role,
                                const std::optional<Landlock>& confinement, bool has_frozen_tree) {
  const auto tell = [report](int number) {
    [[maybe_unused]] const ssize_t written = write(report, &number, sizeof number);
  };
  MarkThisProcess(mark);
  // A group alone would be in the terminal's background, where a prompt for a password stops the
  // process for good. With no terminal, the prompt fails and says so.
  setsid();
  if (ForkSibling() > 0) _exit(EXIT_SUCCESS);  // The leader of a group may not call setsid().
  tell(getpid());
  if (role == ChildRole::kTrial) SignalOnParentDeath(SIGKILL);
  if (role == ChildRole::kBuild) SignalOnParentDeath(SIGTERM);
  if (has_frozen_tree) GiveUpOverridingModes();
  if (confinement && !confinement->Enter()) {
    tell(errno);
    _exit(EXIT_FAILURE);
  }
  for (int target = 0; target < std::ssize(inherited); ++target) dup2(inherited[target], target);
  CloseOnExecFrom(static_cast<int>(inherited.size()));
  tell(executable.Execute());
  _exit(EXIT_FAILURE);
}

struct Launch {
  pid_t session = 0;
  pid_t pid = 0;
  int error = 0;
};

// Returns once the program runs, or has failed to.
Launch LaunchProgram(const Program& program, std::span<const int> inherited, Pipe report,
                     uint64_t mark, ChildRole role, const std::optional<Landlock>& confinement) {
  const Executable executable(program);
  // Until it has reset them, the child would run our signal handlers.
  const BlockedSignals blocked;
  Launch launch{.session = ForkWithoutHandlers()};
  if (launch.session == 0)
    BecomeProgram(executable, inherited, report.write_end.get(), mark, role, confinement,
                  program.has_frozen_tree);
  if (launch.session < 0) launch.error = errno;
  report.write_end = {};
  for (int* number : {&launch.pid, &launch.error}) {
    if (read(report.read_end.get(), number, sizeof *number) <= 0) break;
  }
  if (launch.session > 0 && launch.session != launch.pid) waitpid(launch.session, nullptr, 0);
  return launch;
}

ino_t InodeOf(const Pipe& pipe) {
  struct stat found {};
  fstat(pipe.read_end.get(), &found);
  return found.st_ino;
}

absl::Status CannotRun(const std::string& program, int error) {
  std::string message = Cat("cannot run '", program, "': ", ErrorText(error));
  if (program.find('/') == std::string::npos) {
    if (error == ENOENT) message += "; it is not on PATH: install it, or give its absolute path";
  } else if (error == ENOENT && Exists(program)) {
    message += "; the file exists, so check the interpreter on its #! line, and its line ends";
  } else if (error == EACCES) {
    message += "; make it executable, or put its interpreter before it";
  }
  return absl::NotFoundError(message);
}

}  // namespace

absl::StatusOr<Child> Child::Spawn(const Program& program, const Reaper& reaper, ChildRole role,
                                   const std::vector<std::string>& logs) {
  using Verb = Reaper::Order::Verb;
  KeepWorkingFolder();
  std::optional<Pipe> input = MakePipe();
  std::optional<Pipe> output = MakePipe();
  std::optional<Pipe> errors = MakePipe();
  std::optional<Pipe> report = MakePipe();
  if (!input || !output || !errors || !report)
    return absl::UnavailableError("cannot make a pipe: " + ErrorText());

  ProcessTree tree{.pipes = {InodeOf(*input), InodeOf(*output), InodeOf(*errors)}};
  // Until its root is known, only the mark can lead the reaper to it.
  tree.takes_detached = true;
  reaper.Tell({Verb::kWatch, tree, role, {output->read_end.get(), errors->read_end.get()}});
  std::vector<int> inherited{input->read_end.get(), output->write_end.get(),
                             errors->write_end.get()};
  // With a reader of its own output, it gets no SIGPIPE if we die before it has finished.
  if (role == ChildRole::kOnStop) inherited.push_back(output->read_end.get());
  Program prepared = IsWorker(role) ? ForWorker(program, tree.name()) : program;
  std::optional<Landlock> confinement;
  if (role == ChildRole::kTrial) confinement = Confine(prepared, tree, logs);
  const Launch launch =
      LaunchProgram(prepared, inherited, *std::move(report), tree.mark, role, confinement);
  if (launch.pid == 0 || launch.error != 0) {
    if (confinement) RemoveTemporaryFolder(tree);
    reaper.Tell({Verb::kForget, tree, role});
    if (launch.pid == 0)
      return absl::UnavailableError("cannot start a process: " + ErrorText(launch.error));
    waitpid(launch.pid, nullptr, 0);
    return CannotRun(program.command[0], launch.error);
  }
  tree.root = {launch.pid, Inspect(launch.pid).value_or(ProcessInfo()).id.started};
  tree.sessions = {launch.session, launch.pid};
  // A daemon that a trial has started would stay confined, and be of no use to the real server.
  tree.takes_detached = role == ChildRole::kTrial || (IsWorker(role) && reaper.policy().kill_tree);
  reaper.Tell({Verb::kWatch, tree, role});

  TreePipes pipes{std::move(input->write_end), std::move(output->read_end),
                  std::move(errors->read_end)};
  for (const Descriptor* end : {&pipes.input, &pipes.output, &pipes.errors})
    fcntl(end->get(), F_SETFL, O_NONBLOCK);
  return Child(tree, role, reaper, std::move(pipes));
}

Child Child::TakeOver(const v1::HandOver::LocalWorker& worker, const Reaper& reaper) {
  ProcessTree tree{.mark = worker.mark(),
                   .root = {worker.root().pid(), worker.root().started()},
                   .takes_detached = worker.takes_detached()};
  std::copy_n(worker.sessions().begin(),
              std::min<size_t>(worker.sessions_size(), tree.sessions.size()),
              tree.sessions.begin());
  std::copy_n(worker.pipe_inodes().begin(),
              std::min<size_t>(worker.pipe_inodes_size(), tree.pipes.size()), tree.pipes.begin());
  Child child(tree, ChildRole::kWorker, reaper,
              {Inherit(worker.input()), Inherit(worker.output()), Inherit(worker.errors())});
  child.pid_ = worker.pid();
  child.heir_ = Inherit(worker.heir());
  if (worker.has_printed_frame()) child.printers_.emplace();
  for (const v1::HandOver::Process& printer : worker.printers()) {
    child.printers_.value().push_back({.id = {printer.pid(), printer.started()},
                                       .name = {},
                                       .parent = printer.parent(),
                                       .session = printer.session()});
  }
  reaper.Tell(
      {Reaper::Order::Verb::kWatch, tree, ChildRole::kWorker, {worker.output(), worker.errors()}});
  return child;
}

void Child::Bequeath(v1::HandOver& hand_over) const {
  v1::HandOver::LocalWorker& worker = *hand_over.mutable_local();
  worker.set_pid(pid_);
  worker.mutable_root()->set_pid(tree_.root.pid);
  worker.mutable_root()->set_started(tree_.root.started);
  worker.set_heir(Leave(hand_over, heir_.get()));
  worker.set_mark(tree_.mark);
  worker.mutable_sessions()->Add(tree_.sessions.begin(), tree_.sessions.end());
  worker.mutable_pipe_inodes()->Add(tree_.pipes.begin(), tree_.pipes.end());
  worker.set_takes_detached(tree_.takes_detached);
  worker.set_input(Leave(hand_over, pipes_.input.get()));
  worker.set_output(Leave(hand_over, pipes_.output.get()));
  worker.set_errors(Leave(hand_over, pipes_.errors.get()));
  worker.set_has_printed_frame(printers_.has_value());
  for (const ProcessInfo& known : printers_.value_or(std::vector<ProcessInfo>())) {
    v1::HandOver::Process& printer = *worker.add_printers();
    printer.set_pid(known.id.pid);
    printer.set_started(known.id.started);
    printer.set_parent(known.parent);
    printer.set_session(known.session);
  }
}

Child::Child(Child&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      tree_(other.tree_),
      role_(other.role_),
      reaper_(other.reaper_),
      pipes_(std::move(other.pipes_)),
      heir_(std::move(other.heir_)),
      printers_(std::move(other.printers_)),
      remembered_(std::move(other.remembered_)),
      dying_(std::move(other.dying_)) {}

Child::~Child() {
  using Verb = Reaper::Order::Verb;
  if (pid_ == 0) return;
  Kill();
  if (role_ == ChildRole::kTrial) RemoveTemporaryFolder(tree_);
  reaper_.Tell({IsWorker(role_) && reaper_.policy().on_stop ? Verb::kTreeIsGone : Verb::kForget,
                tree_, role_});
  waitpid(pid_, nullptr, WNOHANG);
}

std::optional<Child::Exit> Child::FindExit() const {
  if (heir_) {
    pollfd ended{heir_.get(), POLLIN, 0};
    return poll(&ended, 1, 0) == 1 ? std::optional(Exit{event::WorkerExited::kUnknownStatus})
                                   : std::nullopt;
  }
  siginfo_t info{};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
    return std::nullopt;
  return info.si_code == CLD_EXITED ? Exit{info.si_status, 0} : Exit{0, info.si_status};
}

void Child::FindServer(ByteCount frame) {
  printers_ = tree_.PossiblePrinters(frame);
  // A launcher may have left several, and we may have chosen the wrong one.
  if (heir_ && !dying_ && std::ranges::count(*printers_, tree_.root, &ProcessInfo::id) == 0)
    AdoptOneOf(*printers_);
}

bool Child::PassToHeir() {
  const std::optional<Exit> exit = FindExit();
  if (!IsWorker(role_) || !exit || exit->code > 0 || exit->signal != 0 || dying_) return false;
  // If one of these is dead, it may have been the server, and the others only its helpers.
  if (printers_)
    return std::ranges::all_of(*printers_, IsAlive, &ProcessInfo::id) && AdoptOneOf(*printers_);
  for (int look = 0; look < kLooksForAnHeir && PipeHasWriter(pipes_.output.get()); ++look) {
    if (AdoptOneOf(tree_.PossiblePrinters({}))) return true;
  }
  return false;
}

bool Child::AdoptOneOf(const std::vector<ProcessInfo>& holders) {
  const auto heir = std::ranges::find_if(holders, [&](const ProcessInfo& holder) {
    return std::ranges::none_of(
        holders, [&](const ProcessInfo& other) { return other.id.pid == holder.parent; });
  });
  Descriptor handle = heir != holders.end() ? OpenProcess(heir->id.pid) : Descriptor();
  if (!handle || !IsAlive(heir->id)) return false;
  heir_ = std::move(handle);
  tree_.root = heir->id;
  tree_.sessions[1] = heir->session == tree_.sessions[0] ? heir->id.pid : heir->session;
  reaper_.Tell({Reaper::Order::Verb::kWatch, tree_, role_});
  return true;
}

void Child::RememberMembers() {
  for (const ProcessInfo& member : tree_.Members()) remembered_.push_back(member.id);
}

void Child::Kill() {
  if (dying_) return;
  const std::optional<Exit> exit = FindExit();
  const bool had_its_chance =
      exit && exit->signal == 0 && exit->code >= 0 && exit->code <= kShellStatusForSignals;
  if (had_its_chance) remembered_.clear();
  dying_ = tree_.Kill(remembered_);
}

bool Child::IsDead() {
  if (dying_) std::erase_if(*dying_, [](ProcessId process) { return !IsAlive(process); });
  return dying_ && dying_->empty();
}

}  // namespace understudy
