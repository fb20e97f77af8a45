// The port to a server at a URL. Each worker is one session with it.

#pragma once

#include <functional>
#include <map>
#include <vector>

#include "shells/remote/remote_session.h"

namespace understudy {

class RemoteServer final : public WorkerPort {
 public:
  // All that it is given must outlive it.
  RemoteServer(Loop& loop, const Reaper& reaper, const Endpoint& endpoint, ByteCount max_frame,
               const EventSink& sink, LinkTap tap = {})
      : http_(loop),
        credentials_(loop, reaper, endpoint),
        upstream_{loop, endpoint, http_, credentials_, decoder_, max_frame},
        sink_(sink),
        tap_(std::move(tap)) {}

  void Start(const action::StartWorker& start) override;
  RemoteSession& worker(WorkerId id) override { return sessions_.at(id); }
  void Look() override { Flush(); }
  void Flush() override;

  bool IsQuiet() const;
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver& hand_over);

  // Calls back with whom the server takes us for, as NAME=VALUE, once that is known.
  void WithHeaders(std::function<void(const std::vector<std::string>&)> then);

  // The options that ask for these are refused.
  void Measure(WorkerId) override {}
  void RunOnStop(WorkerId) override {}
  void KillOnStop(WorkerId) override {}

 private:
  HttpClient http_;
  Credentials credentials_;
  Decoder decoder_{Decoder::Source::kWorker};
  Upstream upstream_;
  const EventSink& sink_;
  const LinkTap tap_;
  std::map<WorkerId, RemoteSession> sessions_;
  std::vector<std::function<void(const std::vector<std::string>&)>> awaiting_headers_;
};

}  // namespace understudy
