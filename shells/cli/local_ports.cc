#include "shells/cli/local_ports.h"

#include "shells/trace/recorder.h"

namespace understudy {

LocalPorts::LocalPorts(Loop& loop, const Reaper& reaper, Supervisor& supervisor,
                       const ServerSetup& setup)
    : loop_(loop),
      supervisor_(supervisor),
      setup_(setup),
      fleet_(loop, reaper, setup.program, setup.secrets, setup.settings.max_frame,
             supervisor.sink()),
      channel_(loop, supervisor.sink()),
      client_(loop, setup.settings.max_frame, supervisor.sink(), [this] { files_.Report(); }) {}

absl::Status LocalPorts::WatchForNewCode(LogSink& log) {
  const v1::Config& config = setup_.config;
  absl::Status status;
  if (setup_.settings.watches) {
    std::vector<std::string> ignore(config.ignore().begin(), config.ignore().end());
    for (std::string& glob : GlobsOfTraces(config)) ignore.push_back(std::move(glob));
    status.Update(files_.Watch(loop_, log, supervisor_.sink(),
                               {config.watch().begin(), config.watch().end()}, ignore));
  }
  if (setup_.settings.follows_channel) status.Update(channel_.Follow(config.channel(), log));
  return status;
}

Ports LocalPorts::ports() {
  const auto run_build = [this] {
    fleet_.StartBuild(setup_.config.build(),
                      [this](std::string_view unmasked, std::string_view masked) {
                        supervisor_.RelayBuildOutput(unmasked, masked);
                      });
  };
  return {client_, fleet_, run_build, [this] { channel_.Read(); }};
}

}  // namespace understudy
