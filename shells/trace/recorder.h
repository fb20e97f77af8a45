// Records a live session. Whatever goes wrong ends the recording, with one log line, and never the
// session.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shells/secrets/secrets.h"
#include "shells/supervisor/observer.h"
#include "shells/trace/writer.h"

namespace understudy {

// The names that this instance and its twins record to, for a watcher to ignore. Otherwise each
// write would be a change, whose event is written in turn, without end.
std::vector<std::string> GlobsOfTraces(const v1::Config& config);

class Recorder final : public Observer {
 public:
  // Writes to the configuration's `record`, in which %p stands for the pid. Clients start several
  // copies of a server, so a name that is taken gets a number after it.
  Recorder(const v1::Config& config, const Settings& settings, const Secrets& secrets,
           std::function<void(const std::string&)> log, const v1::HandOver* inherited = nullptr);
  ~Recorder() override { OnFlush(); }

  void OnStep(const Event& event, const std::vector<Action>& actions) override;
  void OnLinkInput(WorkerId worker, const link::Input& input) override;
  void OnFlush() override;
  void Bequeath(v1::HandOver& hand_over) const {
    if (writer_) writer_->Bequeath(hand_over);
  }

 private:
  void Stop(const std::string& reason);

  std::function<void(const std::string&)> log_;
  ByteCount limit_;
  std::optional<TraceWriter> writer_;
};

}  // namespace understudy
