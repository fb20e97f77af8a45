#include <sys/resource.h>

#include <csignal>
#include <exception>

#include "core/base/text.h"
#include "shells/cli/commands.h"
#include "shells/cli/succession.h"
#include "shells/platform/init.h"
#include "shells/platform/linux.h"
#include "shells/platform/standard_stream.h"
#include "shells/process/program.h"

namespace understudy {

std::vector<Command> AllCommands() {
  return {
      SuperviseCommand(),   ServeCommand(),       CheckCommand(),     WrapCommand(),
      UnwrapCommand(),      LoginCommand(),       LogoutCommand(),    PsCommand(),
      StatusCommand(),      EventsCommand(),      LogsCommand(),      RolloverCommand(),
      UpgradeCommand(),     MetricsCommand(),     PublishCommand(),   RollbackCommand(),
      ReleasesCommand(),    TraceReplayCommand(), TraceShowCommand(), TraceRedactCommand(),
      CompletionsCommand(), ManualCommand(),      VersionCommand(),   HelpCommand(),
  };
}

namespace {

int Run(const Command& command, const std::vector<std::string>& words) {
  const absl::StatusOr<Arguments> arguments = Parse(command, words);
  if (!arguments.ok()) return Complain(kExitUsage, arguments.status());
  if (arguments->Has("help")) {
    Print(Help(command));
    return kExitDone;
  }
  // With fewer, libuv aborts, or the failure looks like the server's.
  constexpr rlim_t kFewestDescriptors = 32;
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < kFewestDescriptors)
    return Complain(kExitFailed,
                    Cat("only ", limit.rlim_cur, " files may be open, and understudy needs ",
                        kFewestDescriptors, "; raise the limit with ulimit -n"));
  return command.run(*arguments);
}

int Dispatch(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0] == kTakeOverCheck) return CheckTakeOver();
  if (words == std::vector<std::string>{"--version", "--verbose"})
    return Run(VersionCommand(), {words[1]});
  if (words.empty() || words[0].starts_with('-')) return Run(SuperviseCommand(), words);
  const std::string two_words = Cat(words[0], " ", words.size() > 1 ? words[1] : "");
  std::vector<std::string> names;
  bool is_family = false;
  for (const Command& command : AllCommands()) {
    if (command.name == words[0]) return Run(command, {words.begin() + 1, words.end()});
    if (command.name == two_words) return Run(command, {words.begin() + 2, words.end()});
    is_family |= command.name.starts_with(words[0] + " ");
    names.emplace_back(command.name);
  }
  if (is_family && (two_words.ends_with(" --help") || two_words.ends_with(" -h")))
    return Run(HelpCommand(), {words[0]});
  if (is_family) {
    const std::string suggestion = Suggest(two_words, names);
    return Complain(kExitUsage,
                    Cat("unknown command '", Trim(two_words), "'",
                        suggestion.empty() ? "; see understudy help " + words[0] : suggestion));
  }
  names.insert(names.end(), {"trace"});
  // A program, such as sh or tsx, may well be a letter away from a command of ours.
  const std::string suggestion =
      CanBeFound({words, ChildEnvironment({})}) ? "" : Suggest(words[0], names);
  return Complain(
      kExitUsage,
      Cat("unknown command '", words[0], "'",
          !suggestion.empty() ? suggestion
                              : Cat("; to supervise it, write: understudy ",
                                    words[0].starts_with("http") ? "--url " : "-- ", words[0],
                                    " ...; `understudy help` lists the commands")));
}

}  // namespace
}  // namespace understudy

int main(int argc, char** argv) {
  understudy::RefuseForeignModules();
  understudy::EnsureStandardStreams();
  understudy::LeaveInitBehind();
  std::signal(SIGXFSZ,
              SIG_IGN);  // A file that may not grow is an error to report, and to tidy up after.
  try {
    return understudy::Dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return understudy::Complain(understudy::kExitFailed, error.what());
  }
}
