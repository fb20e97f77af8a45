#include "shells/admin/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>

#include <algorithm>

#include "proto/admin.grpc.pb.h"
#include "proto/health.grpc.pb.h"
#include "shells/history/messages.h"

namespace understudy {
namespace {

using grpc::ServerContext;
using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// The synchronous API cannot wake a handler whose client has gone, so a waiting one looks.
constexpr Duration kLookInterval = 200ms;
// For the ends of streams. The exit waits so long only if a client stays connected.
constexpr Duration kTimeForLastWords = 500ms;
constexpr int kMaxThreads = 48;
constexpr int kLargestRequest = 64 * 1024;

// `write(entry, lost)` returns false once the reader has gone.
template <typename Writer, typename Write>
grpc::Status Stream(ServerContext& context, const History& history, v1::Span span, Writer& writer,
                    const Write& write) {
  uint64_t next = span == v1::SPAN_LIVE_ONLY ? history.end() : history.begin();
  const uint64_t end = span == v1::SPAN_HISTORY_ONLY ? history.end() : UINT64_MAX;
  writer.SendInitialMetadata();
  while (next < end && !context.IsCancelled()) {
    const auto entries = history.Read(next, kLookInterval);
    if (!entries) break;
    for (const History::Entry& entry : *entries) {
      if (!write(entry, entry.first_line - next)) return grpc::Status::CANCELLED;
      next = entry.first_line + entry.lines;
    }
  }
  return grpc::Status::OK;
}

}  // namespace

class AdminService final : public v1::Admin::Service {
 public:
  explicit AdminService(AdminMailbox& mailbox) : mailbox_(mailbox) {}

  grpc::Status GetStatus(ServerContext* context, const v1::GetStatusRequest*,
                         v1::Status* status) override {
    return Ask(*context, AdminMailbox::StatusRequest{}, *status);
  }

  grpc::Status Rollover(ServerContext* context, const v1::RolloverRequest* request,
                        v1::RolloverResponse* response) override {
    return Ask(*context, AdminMailbox::RolloverRequest{request->force(), {}}, *response);
  }

  grpc::Status Upgrade(ServerContext* context, const v1::UpgradeRequest*,
                       v1::UpgradeResponse* response) override {
    return Ask(*context, AdminMailbox::UpgradeRequest{}, *response);
  }

  grpc::Status WatchEvents(ServerContext* context, const v1::WatchEventsRequest* request,
                           grpc::ServerWriter<v1::LifecycleEvent>* writer) override {
    return Stream(*context, mailbox_.events(), request->span(), *writer,
                  [&](const History::Entry& entry, uint64_t lost) {
                    return writer->Write(EventOf(entry, lost));
                  });
  }

  grpc::Status GetLogs(ServerContext* context, const v1::GetLogsRequest* request,
                       grpc::ServerWriter<v1::LogLine>* writer) override {
    return Stream(*context, mailbox_.logs(), request->span(), *writer,
                  [&](const History::Entry& entry, uint64_t lost) {
                    return std::ranges::all_of(LinesOf(entry, lost), [&](const v1::LogLine& line) {
                      return writer->Write(line);
                    });
                  });
  }

 private:
  template <typename Request, typename Answer>
  grpc::Status Ask(ServerContext& context, Request request, Answer& answer) {
    std::future<Answer> future = request.answer.get_future();
    mailbox_.Leave(std::move(request));
    while (future.wait_for(kLookInterval) != std::future_status::ready) {
      if (context.IsCancelled()) return grpc::Status::CANCELLED;
    }
    try {
      answer = future.get();
    } catch (const std::future_error&) {
      return {grpc::StatusCode::UNAVAILABLE, "the session has ended"};
    }
    return grpc::Status::OK;
  }

  AdminMailbox& mailbox_;
};

class HealthService final : public grpc::health::v1::Health::Service {
 public:
  explicit HealthService(AdminMailbox& mailbox) : mailbox_(mailbox) {}

  grpc::Status Check(ServerContext*, const HealthCheckRequest* request,
                     HealthCheckResponse* response) override {
    if (!IsOurs(*request)) return {grpc::StatusCode::NOT_FOUND, "no such service"};
    response->set_status(HealthCheckResponse::SERVING);
    return grpc::Status::OK;
  }

  grpc::Status Watch(ServerContext* context, const HealthCheckRequest* request,
                     grpc::ServerWriter<HealthCheckResponse>* writer) override {
    HealthCheckResponse response;
    response.set_status(IsOurs(*request) ? HealthCheckResponse::SERVING
                                         : HealthCheckResponse::SERVICE_UNKNOWN);
    writer->Write(response);
    // The history is closed when the session ends.
    while (!context->IsCancelled() && mailbox_.events().Read(UINT64_MAX, kLookInterval)) {
    }
    response.set_status(HealthCheckResponse::NOT_SERVING);
    if (IsOurs(*request)) writer->Write(response);
    return grpc::Status::OK;
  }

 private:
  static bool IsOurs(const HealthCheckRequest& request) {
    return request.service().empty() || request.service() == v1::Admin::service_full_name();
  }

  AdminMailbox& mailbox_;
};

struct GrpcServer::Parts {
  explicit Parts(AdminMailbox& mailbox) : admin(mailbox), health(mailbox) {}

  AdminService admin;
  HealthService health;
  std::unique_ptr<grpc::Server> server;
};

GrpcServer::GrpcServer(AdminMailbox& mailbox) : parts_(std::make_unique<Parts>(mailbox)) {
  gpr_set_log_function([](gpr_log_func_args*) {});  // Its own would block on a full stderr.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ResourceQuota quota;
  quota.SetMaxThreads(kMaxThreads);
  parts_->server = grpc::ServerBuilder()
                       .SetResourceQuota(quota)
                       .SetMaxReceiveMessageSize(kLargestRequest)
                       .RegisterService(&parts_->admin)
                       .RegisterService(&parts_->health)
                       .BuildAndStart();
}

GrpcServer::~GrpcServer() {
  if (parts_->server)
    parts_->server->Shutdown(std::chrono::system_clock::now() + kTimeForLastWords);
}

void GrpcServer::Serve(Descriptor connection) {
  if (parts_->server) grpc::AddInsecureChannelFromFd(parts_->server.get(), connection.Release());
}

}  // namespace understudy
