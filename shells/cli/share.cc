#include "shells/cli/share.h"

#include <csignal>

#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/cli/instance.h"
#include "shells/cli/serve.h"
#include "shells/config/settings.h"
#include "shells/platform/files.h"
#include "shells/share/hub_place.h"
#include "shells/share/hub_port.h"
#include "shells/stdio/client_pipes.h"
#include "shells/supervisor/supervisor.h"

namespace understudy {
namespace {

// Long enough for a host that reconnects.
constexpr Duration kHubOutlivesWindows = 1s;

// Options do not count: two copies of the server would be worse than the first window's options.
absl::StatusOr<std::string> SocketOf(const ServerSetup& setup) {
  const std::string server = Quote(KeepWorkingFolder()) + IdentityOfCommand(setup.config);
  return HubSocketPath(
      SnapshotFiles({}, server, setup.program.environment).Identity().substr(0, 24));
}

class NoSnapshots final : public SnapshotPort {
  void Load(const action::LoadSnapshot&) override {}
  void Save(const action::SaveSnapshot&) override {}
};

}  // namespace

Settings ForWindow(const Settings& given) {
  Settings settings;
  settings.overrides = given.overrides;
  settings.failures = given.failures;
  settings.max_replays = given.max_replays;
  settings.max_in_flight = given.max_in_flight;
  settings.max_queue = given.max_queue;
  settings.max_frame = given.max_frame;
  settings.max_retained = given.max_retained;
  settings.stop_grace = given.stop_grace;
  settings.notices = given.notices;
  settings.stateless = given.stateless;
  settings.startup_timeout = settings.cancel_grace = settings.hang_timeout = std::nullopt;
  settings.exclusive = settings.share = true;
  return settings;
}

int RunWindow(Beginning& beginning) {
  const ServerSetup& setup = beginning.setup();
  const absl::StatusOr<std::string> socket = SocketOf(setup);
  if (!socket.ok()) return Complain(kExitFailed, socket.status());
  const Settings settings = beginning.settings();
  Loop loop(beginning.clock());
  LogSink log(loop, InstanceName(setup.config));
  Supervisor supervisor(loop, log, settings, "window: ");
  HubPort hub(loop, {*socket, setup.config_text}, settings.max_frame, supervisor.sink());
  ClientPipes client(loop, settings, supervisor.sink(), [] {});
  NoSnapshots snapshots;
  SessionLog no_log;
  RunningInstance instance(loop, log, no_log, setup.config,
                           RunningInstance::OfSession(supervisor, /*is_window=*/true),
                           beginning.inherited());
  supervisor.AddObserver(instance);
  if (const v1::HandOver* inherited = beginning.inherited()) {
    hub.TakeOver(*inherited);
    client.TakeOver(loop, *inherited);
  }
  return beginning.Go(loop, supervisor, {client, hub, snapshots, {}, {}, {}},
                      {[&] { return client.IsQuiet() && hub.IsQuiet(); },
                       [&](v1::HandOver& hand_over) {
                         client.Bequeath(hand_over);
                         hub.Bequeath(hand_over);
                         instance.Bequeath(hand_over);
                       }});
}

int RunHub(ServerSetup& setup) {
  const absl::StatusOr<std::string> socket = SocketOf(setup);
  if (!socket.ok()) return Complain(kExitFailed, socket.status());
  const absl::StatusOr<std::optional<HubLock>> lock = HubLock::Take(*socket);
  if (!lock.ok() || !*lock) return Conclude(lock.status());
  const absl::StatusOr<Reaper> reaper = Prepare(setup);
  if (!reaper.ok()) return Complain(kExitFailed, reaper.status());
  absl::StatusOr<ListeningSocket> listener = ListeningSocket::At(*socket);
  if (!listener.ok()) return Complain(kExitFailed, listener.status());
  ServePlan plan{};
  plan.windows.emplace(*std::move(listener));
  plan.session_timeout = kHubOutlivesWindows;
  return Serve(setup, std::move(plan), "sharing the server among its windows", *reaper);
}

}  // namespace understudy
