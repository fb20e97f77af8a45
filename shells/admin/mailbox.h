// All that gRPC's threads may touch. They leave requests here for the loop's thread, which alone
// sees the state, and they read the histories.
#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <variant>
#include <vector>

#include "proto/admin.pb.h"
#include "shells/history/session_log.h"
#include "shells/platform/loop.h"

namespace understudy {

class AdminMailbox {
 public:
  struct StatusRequest {
    std::promise<v1::Status> answer;
  };
  struct RolloverRequest {
    bool force;
    std::promise<v1::RolloverResponse> answer;
  };
  struct UpgradeRequest {
    std::promise<v1::UpgradeResponse> answer;
  };
  using Request = std::variant<StatusRequest, RolloverRequest, UpgradeRequest>;

  // `serve` runs on the loop's thread. Dropping a request unanswered breaks its promise.
  AdminMailbox(Loop& loop, SessionLog& log, std::function<void(Request)> serve);

  // For any thread.
  void Leave(Request request);

  // Drops every request from now on, and ends the histories for their readers.
  void Close();

  History& events() { return log_.events(); }
  History& logs() { return log_.lines(); }

 private:
  std::vector<Request> TakeRequests();

  std::mutex mutex_;
  std::vector<Request> requests_;  // One for each of gRPC's threads at most, and those are limited.
  bool closed_ = false;
  LoopWakeup wakeup_;
  SessionLog& log_;
};

}  // namespace understudy
