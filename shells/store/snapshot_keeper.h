// The port to snapshots on disk. It works off the loop, since a home folder may be a slow mount.

#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "shells/platform/background.h"
#include "shells/secrets/secrets.h"
#include "shells/store/snapshot_files.h"
#include "shells/supervisor/event_sink.h"
#include "shells/supervisor/log_sink.h"
#include "shells/supervisor/ports.h"

namespace understudy {

class SnapshotKeeper final : public SnapshotPort {
 public:
  // Calls back, now or later, with the headers that a remote server will be sent, as NAME=VALUE.
  using WithHeaders = std::function<void(std::function<void(const std::vector<std::string>&)>)>;

  // A snapshot that holds one of `secrets` is not kept, and what only looks like one is masked.
  SnapshotKeeper(
      Loop& loop, SnapshotFiles files, const Secrets& secrets, LogSink& log, const EventSink& sink,
      WithHeaders with_headers = [](const auto& then) { then({}); })
      : files_(std::move(files)),
        secrets_(secrets),
        log_(log),
        sink_(sink),
        with_headers_(std::move(with_headers)),
        background_(loop) {}

  void Load(const action::LoadSnapshot& load) override;
  void Save(const action::SaveSnapshot& save) override;

 private:
  void SaveNext();
  void WarnOnce(std::string_view why);

  const SnapshotFiles files_;
  const Secrets& secrets_;
  LogSink& log_;
  const EventSink& sink_;
  const WithHeaders with_headers_;
  std::deque<action::SaveSnapshot> unsaved_;  // One for each key.
  bool saving_ = false;
  bool warned_ = false;
  Background background_;
};

}  // namespace understudy
