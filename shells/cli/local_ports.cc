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

absl::Status LocalPorts::WatchForNewCode(const v1::HandOver& inherited) {
  const v1::Config& config = setup_.config;
  absl::Status status;
  if (setup_.settings.watches) {
    WatchPlan plan = WatchPlanOf(config);
    plan.inherited = inherited.watched_files();
    status.Update(files_.Watch(loop_, log_, supervisor_.sink(), plan));
  }
  if (setup_.settings.follows_channel)
    status.Update(
        channel_.Follow(config.channel(), PollInterval(config), log_, inherited.watched_channel()));
  return status;
}

bool LocalPorts::IsQuiet() const {
  return client_.IsQuiet() && fleet_.IsQuiet() && (!remote_ || remote_->IsQuiet());
}

void LocalPorts::Bequeath(v1::HandOver& hand_over) {
  files_.DropStaleBytecode();
  files_.Bequeath(hand_over);
  channel_.Bequeath(hand_over);
  client_.Bequeath(hand_over);
  fleet_.Bequeath(hand_over);
  if (remote_) remote_->Bequeath(hand_over);
}

void LocalPorts::TakeOver(const v1::HandOver& hand_over,
                          const std::vector<std::string>& release_arguments) {
  client_.TakeOver(loop_, hand_over);
  fleet_.TakeOver(hand_over, release_arguments);
  if (remote_) remote_->TakeOver(hand_over);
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
