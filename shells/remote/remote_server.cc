#include "shells/remote/remote_server.h"

namespace understudy {

void RemoteServer::Start(const action::StartWorker& start) {
  sessions_.try_emplace(start.worker, upstream_, start.worker, sink_, tap_);
  sink_(event::WorkerSpawned{start.worker});
}

void RemoteServer::WithHeaders(std::function<void(const std::vector<std::string>&)> then) {
  const std::optional<std::vector<std::string>> identity = credentials_.Identity();
  identity ? then(*identity) : awaiting_headers_.push_back(std::move(then));
}

void RemoteServer::Flush() {
  credentials_.Flush();
  for (auto& then : std::exchange(awaiting_headers_, {})) WithHeaders(std::move(then));
  // A transfer may end as soon as it starts, and no socket will say so.
  do {
    for (auto place = sessions_.begin(); place != sessions_.end();) {
      place->second.Flush();
      place = place->second.gone() ? sessions_.erase(place) : std::next(place);
    }
  } while (http_.Proceed());
  if (credentials_.TakeSignIn()) sink_(event::SignedIn{});
}

}  // namespace understudy
