// What every running understudy has, whether it has one session or serves many: a name, a history
// and an admin service.

#pragma once

#include <functional>
#include <optional>

#include "shells/admin/admin.h"
#include "shells/channel/follower.h"
#include "shells/cli/server_options.h"
#include "shells/history/history_keeper.h"
#include "shells/store/snapshot_files.h"
#include "shells/supervisor/supervisor.h"
#include "shells/watch/saved_files.h"

namespace understudy {

// A closed pipe is an error to handle, and no signal that our parent blocked may stay unseen.
void TakeChargeOfSignals();

// Call it before the loop is made. It starts the reaper, and names a channel's instance.
absl::StatusOr<Reaper> Prepare(ServerSetup& setup);
SnapshotFiles SnapshotFilesOf(const ServerSetup& setup);

// Starts whichever of the two `setup` asks for, and goes on from what `inherited` has seen.
absl::Status WatchForNewCode(const ServerSetup& setup, SavedFiles& files, ChannelFollower& channel,
                             LogSink& log, const v1::HandOver& inherited = {});

class RunningInstance final : public Observer {
 public:
  struct Subject {
    std::function<v1::Status(bool with_vitals)> status;
    std::function<bool(event::RolloverRequested)> request_rollover;
    std::function<void()> request_upgrade;
    bool is_window = false;  // Its hub has the history, and is what `ps` lists.
  };
  static Subject OfSession(Supervisor& supervisor, bool is_window);

  RunningInstance(Loop& loop, LogSink& log, SessionLog& session_log, const v1::Config& config,
                  Subject subject, const v1::HandOver* inherited = nullptr);

  void Bequeath(v1::HandOver& hand_over);
  void OnStep(const Event& event, const std::vector<Action>& actions) override;
  void OnCommandOutput(std::string_view lines) override;
  void Finish(int exit_status);

  v1::Status Status(bool with_vitals) const;

 private:
  Subject subject_;
  SessionLog& session_log_;
  std::string name_;
  std::string folder_;
  google::protobuf::Timestamp started_at_;
  std::optional<HistoryKeeper> history_;
  std::optional<Admin> admin_;
};

}  // namespace understudy
