// One State with its workers, on a part of the loop. What derives from it is its client.

#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/wire/decoder.h"
#include "proto/status.pb.h"
#include "shells/history/session_log.h"
#include "shells/process/fleet.h"
#include "shells/serve/http_server.h"
#include "shells/store/snapshot_keeper.h"
#include "shells/supervisor/supervisor.h"

namespace understudy {

class ServedSession;

// What all sessions share.
struct Commons {
  Loop& loop;
  LogSink& log;
  HttpServer& http;
  const Reaper& reaper;

  const Program& program;
  const Secrets& secrets;
  const SnapshotFiles& snapshots;
  SessionLog& session_log;

  Decoder& from_client;
  Decoder& to_client;
  std::function<std::unique_ptr<Observer>(const Settings&)>
      make_recorder;  // Empty unless sessions are recorded.
  std::function<void()> before_start;
  // Each takes a session's number.
  std::function<void(uint64_t)> run_build;
  std::function<void(Signal)> signal_build;
  std::function<void(uint64_t, bool is_new)> read_channel;
  std::function<void(uint64_t)> on_ended;
  std::function<void(const ServedSession&, const Event&, const std::vector<Action>&)> on_step;
};

class ServedSession : public ClientPort, private Observer {
 public:
  ServedSession(const Commons& commons, Settings settings, uint64_t number, Timeout timeout);

  // Of an exchange that it was given.
  virtual void OnSlow(ExchangeId exchange, bool again) = 0;
  virtual void OnHangUp(ExchangeId exchange) = 0;
  virtual bool has_calls() const = 0;

  // As at the end of a client's input.
  void Close();
  bool is_closing() const { return is_closing_ || supervisor_.has_ended(); }

  uint64_t number() const { return number_; }
  Supervisor& supervisor() { return supervisor_; }
  const Supervisor& supervisor() const { return supervisor_; }

  void Finish() override { commons_.on_ended(number_); }
  bool has_output() const override { return false; }

 protected:
  void Start();
  void Submit(const SharedText& line);
  void Submit(Line line) { supervisor_.Post(event::ClientLine{std::move(line)}); }
  // Its timeout begins again; or, while it `is_in_use`, does not run.
  void SetInUse(bool is_in_use);

  const Commons& commons() const { return commons_; }
  Loop& part() { return part_; }
  const Settings& settings() const { return settings_; }

 private:
  void OnStep(const Event& event, const std::vector<Action>& actions) override {
    commons_.on_step(*this, event, actions);
  }

  const Commons& commons_;
  const Settings settings_;
  const uint64_t number_;
  const Timeout timeout_;
  Loop part_;
  SessionLog session_log_;
  std::unique_ptr<Observer> recorder_;
  Supervisor supervisor_;
  Fleet fleet_;
  SnapshotKeeper snapshots_;
  Timer expiry_;
  bool is_closing_ = false;
  bool has_read_channel_ = false;
};

inline Denial ServerHasEnded() {
  return {503, kBadTransport,
          "The server has ended, or could not start; `understudy logs` says why"};
}

}  // namespace understudy
