#include "shells/process/shell_command.h"

#include <csignal>

namespace understudy {
namespace {

constexpr int kMostReadsAfterTheExit = 16;

}  // namespace

ShellCommand::ShellCommand(Loop& loop, Child child, const Secrets& secrets, Relay relay)
    : child_(std::move(child)),
      secrets_(secrets),
      relay_(std::move(relay)),
      output_(loop, child_.pipes().output.get(), [this] { Read(/*is_over=*/false); }) {
  child_.pipes().input = {};
  output_.Wait(Readiness::For::kReading);
}

void ShellCommand::SendSignal(Signal signal) {
  signal_ = signal;
  signal == Signal::kKill ? child_.Kill() : child_.tree().SignalSessions(static_cast<int>(signal));
}

std::optional<ShellCommand::Outcome> ShellCommand::FindOutcome() {
  const std::optional<Child::Exit> exit = child_.FindExit();
  // The shell ends at once on SIGTERM, while `make` still removes its half-written target.
  if (!exit || (signal_ == Signal::kTerminate && !output_ended_)) return std::nullopt;
  for (int reads = 0;
       reads < kMostReadsAfterTheExit && Read(/*is_over=*/false) == ReadResult::kSome;)
    ++reads;
  Read(/*is_over=*/true);
  Outcome outcome{std::nullopt, tail_.Text()};
  if (exit->signal != 0) outcome.failure = Cat("was killed by signal ", exit->signal);
  if (exit->code != 0) outcome.failure = Cat("failed with exit status ", exit->code);
  return outcome;
}

ReadResult ShellCommand::Read(bool is_over) {
  const ReadResult result = reader_.Read(child_.pipes().output.get());
  output_ended_ = result == ReadResult::kEnd;
  if (output_ended_) output_.Wait(Readiness::For::kNothing);
  const std::string lines = reader_.Take(is_over);
  const std::string masked = secrets_.Mask(lines);
  tail_.Append(masked);
  if (!lines.empty()) relay_(lines, masked);
  return result;
}

}  // namespace understudy
