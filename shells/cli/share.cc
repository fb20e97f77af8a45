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

// A window looks after its connection, and leaves the server to the hub.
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

class NoSnapshots final : public SnapshotPort {
  void Load(const action::LoadSnapshot&) override {}
  void Save(const action::SaveSnapshot&) override {}
};

}  // namespace

int RunWindow(const ServerSetup& setup) {
  const absl::StatusOr<std::string> socket = SocketOf(setup);
  if (!socket.ok()) return Complain(kExitFailed, socket.status());
  TakeChargeOfSignals();
  const Settings settings = ForWindow(setup.settings);
  Loop loop;
  LogSink log(loop, InstanceName(setup.config));
  Supervisor supervisor(loop, log, settings, "window: ");
  HubPort hub(loop, *socket, settings.max_frame, supervisor.sink());
  ClientPipes client(loop, settings, supervisor.sink(), [] {});
  NoSnapshots snapshots;
  return supervisor.Run({client, hub, snapshots, {}, {}, {}});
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
