// gRPC, running. It listens on nothing: connections are accepted by our own loop and handed to it.
#pragma once

#include <memory>

#include "shells/admin/mailbox.h"
#include "shells/platform/descriptor.h"

namespace understudy {

// Making one starts gRPC's threads and destroying it ends them. Both take milliseconds, so they are
// not for the loop's thread while a session runs.
class GrpcServer {
 public:
  explicit GrpcServer(AdminMailbox& mailbox);
  ~GrpcServer();

  // `connection` must be non-blocking.
  void Serve(Descriptor connection);

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace understudy
