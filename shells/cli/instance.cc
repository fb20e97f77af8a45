#include "shells/cli/instance.h"

#include <csignal>

#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/channel/publisher.h"
#include "shells/config/command_line.h"
#include "shells/config/settings.h"
#include "shells/history/messages.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/store/state_folder.h"
#include "shells/trace/recorder.h"

namespace understudy {
namespace {

void NameAfterRelease(v1::Config& config) {
  if (!config.name().empty() || config.channel().empty()) return;
  if (const absl::StatusOr<Release> release = PeekChannel(config.channel()); release.ok())
    config.set_name(release->server);
}

}  // namespace

void TakeChargeOfSignals() {
  signal(SIGPIPE, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

absl::StatusOr<Reaper> Prepare(ServerSetup& setup) {
  NameAfterRelease(setup.config);
  InstalledPath();
  KeepWorkingFolder();
  return Reaper::Start(setup.stop_policy);
}

SnapshotFiles SnapshotFilesOf(const ServerSetup& setup) {
  const v1::Config& config = setup.config;
  std::string server =
      Quote(InstanceName(config)) + Quote(KeepWorkingFolder()) + IdentityOfCommand(config);
  if (setup.endpoint) server += Quote(setup.endpoint->url.text);
  return {StateFolder("snapshots").value_or("snapshots"), std::move(server),
          setup.program.environment};
}

absl::Status WatchForNewCode(const ServerSetup& setup, SavedFiles& files, ChannelFollower& channel,
                             LogSink& log, const v1::HandOver& inherited) {
  const v1::Config& config = setup.config;
  const Timeout poll = PollInterval(config);
  absl::Status status;
  if (setup.settings.watches) {
    WatchPlan plan{{config.watch().begin(), config.watch().end()},
                   {config.ignore().begin(), config.ignore().end()},
                   poll,
                   inherited.watched_files()};
    for (std::string& glob : GlobsOfTraces(config)) plan.ignore_globs.push_back(std::move(glob));
    status = files.Watch(plan, log);
  }
  if (setup.settings.follows_channel)
    status.Update(channel.Follow(config.channel(), poll, log, inherited.watched_channel()));
  return status;
}

RunningInstance::Subject RunningInstance::OfSession(Supervisor& supervisor, bool is_window) {
  return {[&supervisor](bool with_vitals) {
            v1::Status status = supervisor.Status();
            if (with_vitals) supervisor.AddVitals(status);
            return status;
          },
          [&supervisor](event::RolloverRequested request) {
            if (supervisor.has_ended()) return false;
            supervisor.Post(request);
            return true;
          },
          [&supervisor] { supervisor.Post(event::UpgradeRequested{}); }, is_window};
}

RunningInstance::RunningInstance(Loop& loop, LogSink& log, SessionLog& session_log,
                                 const v1::Config& config, Subject subject,
                                 const v1::HandOver* inherited)
    : subject_(std::move(subject)),
      session_log_(session_log),
      name_(InstanceName(config)),
      folder_(KeepWorkingFolder()),
      started_at_(inherited != nullptr ? inherited->started_at()
                                       : TimestampOf(std::chrono::system_clock::now())) {
  if (const std::optional<std::string> folder = HistoryFolder();
      folder && !config.no_history() && !subject_.is_window)
    history_.emplace(
        loop, *folder, session_log, [this] { return Status(/*with_vitals=*/false); }, log);
  if (inherited != nullptr) session_log.Restore(inherited->history());
  if (inherited != nullptr && history_) history_->TakeOver(*inherited);
  if (config.no_admin()) return;
  absl::StatusOr<ListeningSocket> socket = [&]() -> absl::StatusOr<ListeningSocket> {
    if (inherited != nullptr) return ListeningSocket::TakeOver(inherited->admin_socket());
    if (subject_.is_window) return ListeningSocket::InRuntimeFolder(kWindowSuffix);
    return config.has_admin_socket() ? ListeningSocket::At(config.admin_socket())
                                     : ListeningSocket::InRuntimeFolder();
  }();
  if (socket.ok()) {
    admin_.emplace(loop, *std::move(socket), session_log, name_,
                   Admin::Subject{[this] { return Status(/*with_vitals=*/true); },
                                  subject_.request_rollover, subject_.request_upgrade});
  } else {
    log.Log("going on without the admin service: " + std::string(socket.status().message()));
  }
}

void RunningInstance::Bequeath(v1::HandOver& hand_over) {
  *hand_over.mutable_started_at() = started_at_;
  *hand_over.mutable_history() = session_log_.Copy();
  if (history_) history_->Bequeath(hand_over);
  if (admin_) *hand_over.mutable_admin_socket() = admin_->socket().Bequeath(hand_over);
}

void RunningInstance::OnStep(const Event& event, const std::vector<Action>& actions) {
  if (history_) history_->OnStep(event, actions);
  if (admin_) admin_->OnStep(event, actions);
}

void RunningInstance::OnCommandOutput(std::string_view lines) {
  if (history_) history_->OnCommandOutput(lines);
}

void RunningInstance::Finish(int exit_status) {
  if (history_) history_->Finish(exit_status);
}

v1::Status RunningInstance::Status(bool with_vitals) const {
  v1::Status status = subject_.status(with_vitals);
  status.set_name(RepairUtf8(name_));
  status.set_pid(getpid());
  status.set_program(RepairUtf8(InstalledPath()));
  status.set_working_folder(RepairUtf8(folder_));
  *status.mutable_started_at() = started_at_;
  return status;
}

}  // namespace understudy
