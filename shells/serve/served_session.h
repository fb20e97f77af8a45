// One State with its workers, on a part of the loop. Its client is the hub.
#pragma once

#include <functional>
#include <memory>

#include "core/hub/outbox.h"
#include "shells/history/session_log.h"
#include "shells/process/fleet.h"
#include "shells/serve/new_code.h"
#include "shells/store/snapshot_keeper.h"
#include "shells/supervisor/supervisor.h"

namespace understudy {

class ServedSession;

// What all sessions share. All that it refers to must outlive them.
struct Commons {
  struct Server {
    const Settings& settings;
    const Program& program;
    const Secrets& secrets;
    const SnapshotFiles& snapshots;
    const Reaper& reaper;
  };

  Loop& loop;
  LogSink& log;
  SessionLog& session_log;
  Server server;
  NewCode& code;
  // Empty unless sessions are recorded.
  std::function<std::unique_ptr<Observer>(const Settings&)> make_recorder;
  std::function<void(const ServedSession&, const Event&, const std::vector<Action>&)> on_step;
  std::function<void(hub::SessionNumber, const SharedCatalog&)> on_tools;
  std::function<void(hub::SessionNumber)> on_broken;
};

class ServedSession final : private ClientPort, private Observer {
 public:
  ServedSession(const Commons& commons, const Settings& settings, hub::SessionNumber number);

  // If `confined`, its workers are all trial copies.
  void Start(bool confined);

  hub::SessionNumber number() const { return number_; }
  Supervisor& supervisor() { return supervisor_; }
  const Supervisor& supervisor() const { return supervisor_; }

 private:
  // The hub gets each step whole, with its lines and its end.
  void OnStep(const Event& event, const std::vector<Action>& actions) override {
    commons_.on_step(*this, event, actions);
  }
  void Send(const SharedText&) override {}
  void Finish() override {}
  bool has_output() const override { return false; }
  void Flush() override;
  void OnBroken();

  const Commons& commons_;
  const hub::SessionNumber number_;
  Loop part_;
  SessionLog session_log_;
  std::unique_ptr<Observer> recorder_;
  Supervisor supervisor_;
  Fleet fleet_;
  SnapshotKeeper snapshots_;
  SharedCatalog tools_;  // As the hub was last told.
  bool has_read_channel_ = false;
};

}  // namespace understudy
