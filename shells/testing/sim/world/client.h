// The simulated MCP client: it opens a session, makes calls of every kind, cancels some, answers
// callbacks, and follows up on cursors, tasks and multi-round calls.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "shells/testing/sim/world/witness.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

class Client {
 public:
  Client(World& world, Witness& witness)
      : world_(world),
        witness_(witness),
        knows_agent_tools_(world.scenario().settings.agent_tools) {}

  // `on_served` runs when a worker has first answered the client in its own era.
  void Start(std::function<void()> on_served);

  void Receive(const SharedText& line);

  // Makes a plain call, whose success sets last_call_succeeded().
  void MakeLastCall();
  bool last_call_succeeded() const { return last_call_succeeded_; }

  void EndInput();
  bool input_ended() const { return input_ended_; }

 private:
  struct Request {
    std::string method;
    std::string members;  // Of its params.
  };

  struct Pending {
    Request request;
    std::string id;
    uint64_t serial = 0;
    bool batched = false;
  };

  void Open();
  void OpenOnce();
  void OnOpened(const Frame& response);
  void ScheduleMove(size_t moves_left);
  void Move();
  void Misbehave();
  void SendBatch();
  void Cancel(const RequestId& id);

  // `ordered` says that the client will see the response exactly when understudy does.
  Request DrawRequest(bool ordered);
  Request DrawToolCall(bool ordered);
  std::string FreshId();
  std::string Compose(const Request& request, const std::string& id, bool batched);
  void Call(const Request& request);
  void CallSoon(Request request);
  void Notify(std::string_view method, std::string_view params = "{}");
  void Write(std::string_view line);

  void OnResponse(const Frame& response);
  void FollowUp(const Request& request, const Frame& response);
  void OnCallback(const Frame& callback);

  World& world_;
  Witness& witness_;
  bool knows_agent_tools_;
  std::function<void()> on_served_;
  std::map<RequestId, Pending> pending_;
  std::set<std::string> lookalike_ids_;  // Those used so far that understudy may use too.
  uint64_t next_id_ = 0;
  bool shook_hands_ = false;
  bool has_opened_ = false;
  bool refreshing_ = false;
  bool blocked_ = false;
  bool input_ended_ = false;
  bool pinged_ = false;
  bool last_call_succeeded_ = false;
};

}  // namespace understudy::sim
