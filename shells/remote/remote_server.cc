#include "shells/remote/remote_server.h"

#include "core/hand_over.h"

namespace understudy {

void RemoteServer::Start(const action::StartWorker& start) {
  sessions_.try_emplace(start.worker, upstream_, start.worker, sink_, tap_);
  sink_(event::WorkerSpawned{start.worker});
}

void RemoteServer::WithHeaders(std::function<void(const std::vector<std::string>&)> then) {
  const std::optional<std::vector<std::string>> identity = credentials_.Identity();
  identity ? then(*identity) : awaiting_headers_.push_back(std::move(then));
}

bool RemoteServer::IsQuiet() const {
  return !credentials_.has_child() &&
         std::ranges::all_of(sessions_, [](const auto& entry) { return entry.second.IsQuiet(); });
}

void RemoteServer::Bequeath(v1::HandOver& hand_over) const {
  http_.Bequeath(hand_over);
  credentials_.Bequeath(hand_over);
  for (const auto& [id, session] : sessions_) {
    hand_over.set_worker(NumberOf(id));
    *hand_over.mutable_remote()->mutable_link() = HandOver(session.remains());
  }
}

void RemoteServer::TakeOver(const v1::HandOver& hand_over) {
  http_.TakeOver(hand_over);
  credentials_.TakeOver(hand_over);
  if (!hand_over.has_remote()) return;
  const WorkerId id{hand_over.worker()};
  sessions_.try_emplace(id, upstream_, id, sink_, tap_)
      .first->second.TakeOver(
          std::get<link::Link::Remains>(TakeOverLink(hand_over.remote().link())));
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
