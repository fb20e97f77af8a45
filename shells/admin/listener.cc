#include "shells/admin/listener.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>

#include "core/base/doubling.h"
#include "core/base/variants.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

using For = Readiness::For;

constexpr size_t kMaxConnections = 64;

// Commands often come in quick succession.
constexpr Duration kLinger = 1s;

// After running out of descriptors.
constexpr Duration kRetryAccepting = 500ms;
// Whoever removes the socket's folder must be done before it comes back.
constexpr Doubling kReopenings{200ms, 10min};
// gRPC ends the whole process if it cannot start its first few.
constexpr int kThreadsForGrpc = 12;

}  // namespace

AdminListener::Connection::Connection(AdminListener& listener, Descriptor accepted)
    : socket(std::move(accepted)),
      watch(listener.loop_, socket.get(), [&listener, this] { listener.OnActivity(*this); }) {
  watch.Wait(For::kReading);
}

AdminListener::AdminListener(Loop& loop, ListeningSocket socket, AdminMailbox& mailbox)
    : loop_(loop),
      mailbox_(mailbox),
      deletions_(loop, SIGIO,
                 [this] {
                   if (!door_->socket.IsReachable())
                     reopening_.Set(loop_.Now() + (reopening_delay_ = kReopenings.first));
                 }),
      reopening_(loop, [this] { ReopenIfRemoved(); }),
      door_(std::in_place, *this, std::move(socket)),
      soon_(loop, [this] { Reconcile(); }),
      linger_(loop, [this] { StopGrpcIfUnused(); }),
      background_(loop) {}

AdminListener::Door::Door(AdminListener& listener, ListeningSocket listening)
    : socket(std::move(listening)),
      acceptable(listener.loop_, socket.descriptor(), [&listener] { listener.Accept(); }),
      folder(SignalOnDeletionIn(FolderOf(socket.path()))) {
  acceptable.Wait(For::kReading);
}

void AdminListener::ReopenIfRemoved() {
  if (door_->socket.IsReachable()) return;
  KeepWorkingFolder();
  if (absl::StatusOr<ListeningSocket> socket = door_->socket.Again(); socket.ok()) {
    door_.emplace(*this, *std::move(socket));
  } else {
    reopening_delay_ = kReopenings.After(reopening_delay_);
    reopening_.Set(loop_.Now() + reopening_delay_);
  }
}

void AdminListener::Accept() {
  Descriptor accepted = AcceptFrom(door_->socket.descriptor());
  if (!accepted && errno != EAGAIN) {
    door_->acceptable.Wait(For::kNothing);
    soon_.Set(loop_.Now() + kRetryAccepting);
  }
  const std::optional<Peer> peer = accepted ? PeerOf(accepted.get()) : std::nullopt;
  if (!peer || peer->user != geteuid()) return;
  if (connections_.size() == kMaxConnections) {
    const auto silent = std::find_if(
        connections_.begin(), connections_.end(),
        [](const Connection& each) { return each.phase == Connection::Phase::kSilent; });
    if (silent == connections_.end()) return;
    connections_.erase(silent);
  }
  connections_.emplace_back(*this, std::move(accepted));
}

void AdminListener::OnActivity(Connection& connection) {
  char first = 0;
  // An HTTP/2 client speaks first. One that only connects, or never speaks, starts nothing.
  const bool spoke = connection.phase == Connection::Phase::kSilent &&
                     recv(connection.socket.get(), &first, 1, MSG_PEEK) == 1;
  connection.phase = spoke ? Connection::Phase::kWaiting : Connection::Phase::kOver;
  connection.watch.Wait(spoke ? For::kHangUp : For::kNothing);
  soon_.Set(loop_.Now());
}

void AdminListener::Reconcile() {
  door_->acceptable.Wait(For::kReading);
  connections_.remove_if(
      [](const Connection& each) { return each.phase == Connection::Phase::kOver; });
  if (Is<Stopped>(grpc_) && HasConnections()) StartGrpc();
  const Running* server = std::get_if<Running>(&grpc_);
  if (server == nullptr) return;
  for (Connection& connection : connections_) {
    if (connection.phase != Connection::Phase::kWaiting) continue;
    connection.phase = Connection::Phase::kServed;
    if (Descriptor copy(fcntl(connection.socket.get(), F_DUPFD_CLOEXEC, 0)); copy) {
      (*server)->Serve(std::move(copy));
    } else {
      shutdown(connection.socket.get(), SHUT_RDWR);
    }
  }
  linger_.Set(HasConnections() ? Deadline() : loop_.Now() + kLinger);
}

void AdminListener::StartGrpc() {
  grpc_ = Changing{};
  background_.Run([this]() -> Background::Conclusion {
    if (!CanStartThreads(kThreadsForGrpc)) {
      return [this] {
        grpc_ = Stopped{};
        connections_.clear();
      };
    }
    return [this, server = std::make_shared<GrpcServer>(mailbox_)] {
      grpc_ = server;
      Reconcile();
    };
  });
}

void AdminListener::StopGrpcIfUnused() {
  if (HasConnections() || !Is<Running>(grpc_)) return;
  background_.Run([this, server = std::get<Running>(std::exchange(
                             grpc_, Changing{}))]() mutable -> Background::Conclusion {
    server.reset();
    ReleaseFreedMemory();
    return [this] {
      grpc_ = Stopped{};
      Reconcile();
    };
  });
}

bool AdminListener::HasConnections() const {
  return std::any_of(connections_.begin(), connections_.end(), [](const Connection& each) {
    return each.phase == Connection::Phase::kWaiting || each.phase == Connection::Phase::kServed;
  });
}

}  // namespace understudy
