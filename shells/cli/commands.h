// Every command of the program. Each is described, and carried out, in its own file.
#pragma once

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

// Supervising comes first.
std::vector<Command> AllCommands();

}  // namespace understudy
