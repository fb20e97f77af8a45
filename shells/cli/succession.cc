#include "shells/cli/succession.h"

#include <google/protobuf/stubs/logging.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "core/base/text.h"
#include "core/hand_over.h"
#include "shells/cli/commands.h"
#include "shells/cli/instance.h"
#include "shells/cli/serve.h"
#include "shells/cli/share.h"
#include "shells/platform/blocked_signals.h"
#include "shells/platform/detached.h"
#include "shells/platform/environment.h"
#include "shells/platform/files.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/linux.h"
#include "shells/platform/process_table.h"
#include "shells/supervisor/bequest.h"

namespace understudy {
namespace {

constexpr uint32_t kHandOverFormat = 1;
constexpr const char* kHandOverVariable = "UNDERSTUDY_HAND_OVER";
// Success alone would not do: any program may exit with 0.
constexpr std::string_view kConsent = "this understudy can take the session over\n";
constexpr Duration kLongestCheck = 5s;

// Returns why the installed program cannot take over, if it cannot. The loop stands still
// meanwhile, so the session stays as it was written.
std::optional<std::string> Consult(const Descriptor& hand_over) {
  const std::string& program = InstalledPath();
  const absl::StatusOr<Detached> child = StartDetached(
      program, {program, std::string(kTakeOverCheck)}, {}, /*reads_errors=*/true, hand_over.get());
  if (!child.ok()) return std::string(child.status().message());
  const auto give_up_at = std::chrono::steady_clock::now() + kLongestCheck;
  TextReader reader;
  bool has_ended = false;
  while (!has_ended && std::chrono::steady_clock::now() < give_up_at &&
         reader.bytes_read() < Mebibytes(1)) {
    pollfd readable{child->errors.get(), POLLIN, 0};
    poll(&readable, 1, 100);
    has_ended = reader.Read(child->errors.get()) == ReadResult::kEnd;
  }
  kill(-child->pid, SIGKILL);
  waitpid(child->pid, nullptr, 0);
  const std::string said = reader.Take(/*all=*/true);
  if (said.ends_with(kConsent)) return std::nullopt;
  if (!has_ended) return Cat(program, " did not answer within ", Spell(kLongestCheck));
  return Cat(program, " cannot take the session over",
             said.empty() ? "" : Cat(" (", Abridge(Trim(Lines(said).front()), 300), ")"));
}

// Returns only if that fails.
std::string Become(const v1::HandOver& hand_over, const Descriptor& file) {
  const std::string& path = InstalledPath();
  std::vector<std::string> words = CommandLineOf(getpid());
  words.resize(1, path);
  words.insert(words.end(), hand_over.words().begin(), hand_over.words().end());
  const std::vector<std::string> variables =
      OwnEnvironment({Cat(kHandOverVariable, "=", file.get())});

  const auto set_flags = [&](int flags) {
    fcntl(file.get(), F_SETFD, flags);
    for (const int descriptor : hand_over.descriptors()) fcntl(descriptor, F_SETFD, flags);
  };
  CloseOnExecFrom(STDERR_FILENO + 1);
  set_flags(0);
  execve(path.c_str(), ArrayForExec(words).data(), ArrayForExec(variables).data());
  std::string failure = Cat("cannot run ", path, ": ", ErrorText());
  set_flags(FD_CLOEXEC);
  return failure;
}

class Succession final : public UpgradePort {
 public:
  // `origin` has what every hand-over of this session begins with.
  Succession(Loop& loop, Supervisor& supervisor, v1::HandOver origin, Beginning::Parts parts)
      : loop_(loop),
        supervisor_(supervisor),
        origin_(std::move(origin)),
        parts_(std::move(parts)) {}

  bool IsQuiet() const override { return parts_.is_quiet(); }

  void HandOver() override {
    // They stay pending through the exec. But one that has been caught would be lost.
    const BlockedSignals blocked;
    if (!loop_.HasCaughtSignal()) supervisor_.Post(event::UpgradeFailed{Try()});
  }

 private:
  // Returns only if it fails, with the reason.
  std::string Try() const {
    v1::HandOver hand_over = origin_;
    *hand_over.mutable_session() = understudy::HandOver(supervisor_.state());
    hand_over.set_began_nanoseconds(loop_.clock().began);
    hand_over.set_paused_microseconds(loop_.clock().paused.count());
    hand_over.set_working_folder(KeepWorkingFolder());
    parts_.bequeath(hand_over);
    const Descriptor file = MakeMemoryFile("hand-over");
    if (!file || !hand_over.SerializeToFileDescriptor(file.get()) ||
        lseek(file.get(), 0, SEEK_SET) != 0)
      return "cannot write the session into memory: " + ErrorText();
    const std::optional<std::string> refusal = Consult(file);
    return refusal ? *refusal : Become(hand_over, file);
  }

  Loop& loop_;
  Supervisor& supervisor_;
  const v1::HandOver origin_;
  const Beginning::Parts parts_;
};

absl::StatusOr<v1::HandOver> ReadHandOver(int descriptor) {
  v1::HandOver hand_over;
  const google::protobuf::LogSilencer quiet;
  lseek(descriptor, 0, SEEK_SET);
  if (!hand_over.ParseFromFileDescriptor(descriptor) || hand_over.format() == 0)
    return absl::DataLossError("the hand-over is damaged");
  const size_t size = hand_over.ByteSizeLong();
  hand_over.DiscardUnknownFields();
  if (hand_over.format() > kHandOverFormat || hand_over.ByteSizeLong() != size)
    return absl::UnimplementedError("the hand-over is that of a later understudy");
  return hand_over;
}

}  // namespace

int CheckTakeOver() {
  const absl::StatusOr<Beginning> beginning = Beginning::From(STDIN_FILENO);
  if (!beginning.ok()) return Complain(kExitFailed, beginning.status());
  std::fputs(std::string(kConsent).c_str(), stderr);
  return kExitDone;
}

absl::StatusOr<Beginning> Beginning::Read(const Arguments& arguments) {
  InstalledPath();
  if (const char* number = std::getenv(kHandOverVariable)) {
    const Descriptor file(std::atoi(number));
    unsetenv(kHandOverVariable);
    absl::StatusOr<Beginning> beginning = From(file.get());
    // The last program has left them non-blocking, and we are the one to put them back in the end.
    for (int stream = 0; beginning.ok() && stream < beginning->hand_over_.stream_flags_size();
         ++stream)
      fcntl(stream, F_SETFL, beginning->hand_over_.stream_flags(stream));
    return beginning;
  }
  absl::StatusOr<ServerSetup> setup = ReadServerSetup(arguments);
  if (!setup.ok()) return setup.status();
  v1::HandOver origin;
  origin.mutable_words()->Add(arguments.words.begin(), arguments.words.end());
  // A command that is missing fails as it would without --share.
  origin.set_is_window(setup->settings.share && !LacksProgram(*setup));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    origin.add_stream_flags(fcntl(stream, F_GETFL));
  return Beginning(*std::move(setup), std::move(origin));
}

absl::StatusOr<Beginning> Beginning::From(int descriptor) {
  absl::StatusOr<v1::HandOver> hand_over = ReadHandOver(descriptor);
  if (!hand_over.ok()) return hand_over.status();
  KeepWorkingFolder(hand_over->working_folder());
  const absl::StatusOr<Arguments> arguments =
      Parse(SuperviseCommand(), {hand_over->words().begin(), hand_over->words().end()});
  if (!arguments.ok()) return arguments.status();
  absl::StatusOr<ServerSetup> setup = ReadServerSetup(
      *arguments,
      hand_over->has_config_text() ? std::optional(hand_over->config_text()) : std::nullopt);
  if (!setup.ok()) return setup.status();
  setup->config.set_name(hand_over->name());

  Beginning beginning(*std::move(setup), *std::move(hand_over));
  std::variant<State, std::string> state =
      TakeOver(beginning.settings(), beginning.hand_over_.session());
  const auto link = TakeOverLink(beginning.hand_over_.remote().link());
  for (const std::string* fault :
       {std::get_if<std::string>(&std::as_const(state)), std::get_if<std::string>(&link)}) {
    if (fault != nullptr) return absl::UnimplementedError("cannot read the session: " + *fault);
  }
  beginning.state_ = std::get<State>(std::move(state));
  return beginning;
}

std::vector<std::string> Beginning::release_arguments() const {
  return ReleaseArgumentsOf(state_.value());
}

Settings Beginning::settings() const {
  return is_window() ? ForWindow(setup_.settings) : setup_.settings;
}

Loop::Clock Beginning::clock() const {
  return {state_ ? hand_over_.began_nanoseconds() : uv_hrtime(),
          Duration(hand_over_.paused_microseconds())};
}

int Beginning::Go(Loop& loop, Supervisor& supervisor, Ports ports, Parts parts) {
  v1::HandOver origin;
  origin.set_format(kHandOverFormat);
  *origin.mutable_words() = hand_over_.words();
  *origin.mutable_stream_flags() = hand_over_.stream_flags();
  origin.set_is_window(is_window());
  origin.set_name(setup_.config.name());
  if (setup_.config_text) origin.set_config_text(*setup_.config_text);
  Succession succession(loop, supervisor, std::move(origin), std::move(parts));
  ports.upgrades = &succession;
  if (state_) supervisor.Resume(*std::exchange(state_, std::nullopt));
  v1::HandOver().Swap(&hand_over_);
  TakeChargeOfSignals();
  return supervisor.Run(std::move(ports));
}

}  // namespace understudy
