#include "shells/cli/local_ports.h"

#include <functional>

#include "core/base/text.h"
#include "shells/cli/instance.h"
#include "shells/config/command_line.h"
#include "shells/config/settings.h"
#include "shells/platform/files.h"
#include "shells/store/state_folder.h"
#include "shells/trace/recorder.h"

namespace understudy {

namespace {

// Not of the folder: a server's file is often the same wherever it runs.
std::string KeyOfCommandLine(const v1::Config& config) {
  return Cat(std::hash<std::string>()(IdentityOfCommand(config)));
}

}  // namespace

LocalPorts::LocalPorts(Loop& loop, const Reaper& reaper, Supervisor& supervisor,
                       const ServerSetup& setup, LogSink& log)
    : loop_(loop),
      supervisor_(supervisor),
      setup_(setup),
      log_(log),
      fleet_(loop, reaper, setup.program, setup.secrets, setup.settings.max_frame,
             supervisor.sink(),
             {.before_start = [this] { files_.DropStaleBytecode(); },
              .before_output = [this] { files_.Report(); },
              .relay = std::bind_front(&Supervisor::RelayCommandOutput, &supervisor)}),
      snapshots_(loop, SnapshotFilesOf(setup), setup.secrets, log, supervisor.sink(),
                 [this](const auto& then) { remote_ ? remote_->WithHeaders(then) : then({}); }),
      channel_(loop, supervisor.sink()),
      client_(loop, setup.settings, supervisor.sink(), [this] { files_.Report(); }),
      turns_(loop, KeyOfCommandLine(setup.config), supervisor.sink()) {
  if (setup.endpoint)
    remote_.emplace(loop, reaper, *setup.endpoint, setup.settings.max_frame, supervisor.sink(),
                    std::bind_front(&Supervisor::NoteLinkInput, &supervisor));
}

absl::Status LocalPorts::WatchForNewCode() {
  const v1::Config& config = setup_.config;
  absl::Status status;
  if (setup_.settings.watches) {
    status.Update(files_.Watch(loop_, log_, supervisor_.sink(), WatchPlanOf(config)));
  }
  if (setup_.settings.follows_channel)
    status.Update(channel_.Follow(config.channel(), PollInterval(config), log_));
  return status;
}

Ports LocalPorts::ports() {
  return {client_,
          remote_ ? static_cast<WorkerPort&>(*remote_) : fleet_,
          snapshots_,
          [this] { fleet_.StartBuild(setup_.config.build()); },
          [this](Signal signal) { fleet_.SignalBuild(signal); },
          [this] { channel_.Read(); },
          [this](bool wanted) { turns_.Want(wanted); }};
}

}  // namespace understudy
