// Accepts admin connections on the loop, and keeps gRPC running only while it has any. An instance
// that nobody looks at has one thread and no wake-ups.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <variant>

#include "shells/admin/grpc_server.h"
#include "shells/admin/sockets.h"
#include "shells/platform/background.h"

namespace understudy {

class AdminListener {
 public:
  AdminListener(Loop& loop, ListeningSocket socket, AdminMailbox& mailbox);

  const ListeningSocket& socket() const { return door_.value().socket; }

 private:
  // We keep a descriptor of our own, since gRPC does not say when a connection ends.
  struct Connection {
    enum class Phase { kSilent, kWaiting, kServed, kOver };

    Connection(AdminListener& listener, Descriptor accepted);

    Descriptor socket;
    Readiness watch;
    Phase phase = Phase::kSilent;
  };

  struct Door {
    Door(AdminListener& listener, ListeningSocket listening);

    ListeningSocket socket;
    Readiness acceptable;
    Descriptor folder;
  };

  struct Stopped {};
  struct Changing {};  // Off the loop.
  using Running = std::shared_ptr<GrpcServer>;

  void Accept();
  void ReopenIfRemoved();
  void OnActivity(Connection& connection);

  // Brings gRPC in line with the connections.
  void Reconcile();
  void StartGrpc();
  void StopGrpcIfUnused();
  bool HasConnections() const;

  Loop& loop_;
  AdminMailbox& mailbox_;
  SignalWatch deletions_;
  Timer reopening_;
  Duration reopening_delay_{};
  std::optional<Door> door_;
  std::list<Connection> connections_;
  std::variant<Stopped, Changing, Running> grpc_;
  Timer soon_;
  Timer linger_;
  Background background_;
};

}  // namespace understudy
