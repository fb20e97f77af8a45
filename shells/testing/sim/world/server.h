// The MCP server inside one simulated worker: what it answers, and how it misbehaves in doing so.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/ids.h"
#include "core/wire/frame.h"
#include "shells/testing/sim/world/generation.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

class Server {
 public:
  // The process that the server runs in.
  class Host {
   public:
    virtual ~Host() = default;
    virtual void Print(std::string line) = 0;
    // All that `print` prints is meant as the answer to that request.
    virtual void Answering(const RequestId& /*id*/, const std::function<void()>& print) { print(); }
    virtual void Crash() = 0;
    virtual void Complain(std::string line) = 0;  // On stderr.

    // Runs the chore after the delay and any freeze, unless the process has died by then.
    virtual void Later(Duration delay, std::function<void()> chore) = 0;

    // An undeclared write takes effect.
    virtual void Store(uint64_t serial) = 0;
    // The process does nothing at all for so long.
    virtual void Freeze(Duration time) = 0;
    virtual bool WasActivated() = 0;
  };

  Server(World& world, Host& host, WorkerId worker, Generation generation)
      : world_(world),
        host_(host),
        worker_(worker),
        generation_(generation),
        orders_(world.orders()) {}

  void Receive(const Frame& frame);
  bool bloated() const { return bloated_; }

 private:
  void OnRequest(const Frame& request);
  void OnNotification(const Frame& notification);
  void OnCancelled(JsonView id);
  void StartTool(const Frame& call);
  void FinishTool(const Frame& call);
  void GiveVerdict(const Frame& probe);
  void GiveCheckpoint(const Frame& request);
  void Restore(const Frame& request);
  void ListTools(const Frame& request);
  void Listen(const Frame& request);
  void FollowTask(const Frame& request);
  std::string Opening(const Frame& request) const;

  // Does the chore after the request's working time, unless the request is cancelled meanwhile.
  void Work(const Frame& request, std::function<void()> chore);
  void CallBack(std::string_view method, std::function<void()> then);
  void Answer(const Frame& request, std::string_view members);
  void Refuse(const Frame& request, int code);
  void Respond(const Frame& request, std::string_view member);
  void PrintResponse(const Frame& request, std::string_view member);
  void LoseAnswer(const std::string& line, std::string_view id);
  void Notify(std::string_view method, std::string_view params);
  void Announce(std::string_view method, std::string_view members);
  void Chatter();

  World& world_;
  Host& host_;
  WorkerId worker_;
  Generation generation_;
  std::multimap<uint64_t, std::string> orders_;  // As it read them at its start.
  std::vector<std::string> counted_;  // The serial numbers of the calls that are checkpointed.

  std::map<RequestId, Frame> running_;
  std::map<RequestId, Frame> listens_;
  std::map<RequestId, std::function<void()>> callbacks_;
  std::set<std::string> tasks_;
  bool logged_in_ = false;
  bool bloated_ = false;
  bool cut_off_ = false;      // Like a bridge whose upstream session is gone.
  uint64_t next_number_ = 0;  // Every worker numbers its callbacks from 0 again.
};

}  // namespace understudy::sim
