#include "shells/remote/remote_server.h"

namespace understudy {

void RemoteServer::Start(const action::StartWorker& start) {
  sessions_.try_emplace(start.worker, upstream_, start.worker, sink_);
  sink_(event::WorkerSpawned{start.worker});
}

void RemoteServer::Flush() {
  credentials_.Flush();
  // A transfer may end as soon as it starts, and no socket will say so.
  do {
    for (auto place = sessions_.begin(); place != sessions_.end();) {
      place->second.Flush();
      place = place->second.gone() ? sessions_.erase(place) : std::next(place);
    }
  } while (http_.Proceed());
}

}  // namespace understudy
