// Binds a supervisor to our own stdio, to processes or a remote server, and to the places that new
// code comes from.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "shells/channel/follower.h"
#include "shells/cli/server_options.h"
#include "shells/process/fleet.h"
#include "shells/remote/remote_server.h"
#include "shells/share/turn_file.h"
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

  absl::Status WatchForNewCode(const v1::HandOver& inherited);

  bool IsQuiet() const;
  void Bequeath(v1::HandOver& hand_over);
  void TakeOver(const v1::HandOver& hand_over, const std::vector<std::string>& release_arguments);
  Ports ports();

 private:
  Loop& loop_;
  Supervisor& supervisor_;
  const ServerSetup& setup_;
  LogSink& log_;
  SavedFiles files_;
  Fleet fleet_;
  std::optional<RemoteServer> remote_;
  SnapshotKeeper snapshots_;
  ChannelFollower channel_;
  ClientPipes client_;
  TurnFile turns_;
};

}  // namespace understudy
