// Binds a supervisor to our own stdio, to processes, and to the places that new code comes from.
#pragma once

#include "absl/status/status.h"
#include "shells/channel/follower.h"
#include "shells/cli/server_options.h"
#include "shells/process/fleet.h"
#include "shells/stdio/client_pipes.h"
#include "shells/store/snapshot_keeper.h"
#include "shells/supervisor/supervisor.h"
#include "shells/watch/saved_files.h"

namespace understudy {

class LocalPorts {
 public:
  // All that it is given must outlive it.
  LocalPorts(Loop& loop, const Reaper& reaper, Supervisor& supervisor, const ServerSetup& setup,
             LogSink& log);

  absl::Status WatchForNewCode();
  Ports ports();

 private:
  Loop& loop_;
  Supervisor& supervisor_;
  const ServerSetup& setup_;
  LogSink& log_;
  SavedFiles files_;
  Fleet fleet_;
  SnapshotKeeper snapshots_;
  ChannelFollower channel_;
  ClientPipes client_;
};

}  // namespace understudy
