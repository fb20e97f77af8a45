// Every command of the program. Each is described, and carried out, in the file of its subject.
#pragma once

#include <string>
#include <vector>

#include "shells/cli/command.h"

namespace understudy {

Command SuperviseCommand();
Command ServeCommand();
Command CheckCommand();
Command WrapCommand();
Command UnwrapCommand();
Command LoginCommand();
Command LogoutCommand();
Command PsCommand();
Command StatusCommand();
Command EventsCommand();
Command LogsCommand();
Command RolloverCommand();
Command UpgradeCommand();
Command MetricsCommand();
Command PublishCommand();
Command RollbackCommand();
Command ReleasesCommand();
Command TraceReplayCommand();
Command TraceShowCommand();
Command TraceRedactCommand();
Command CompletionsCommand();
Command ManualCommand();
Command VersionCommand();
Command HelpCommand();

// What `wrap` and `check` print alone: the clients' files, and then `advice`.
int ListConfigurations(std::string_view advice);

// The text of --help. For supervising, it also gives examples and lists the other commands.
std::string Help(const Command& command);

// Supervising comes first.
std::vector<Command> AllCommands();

}  // namespace understudy
