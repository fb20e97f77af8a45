#include "shells/remote/remote_server.h"

#include <algorithm>
#include <utility>

#include "core/hand_over.h"

namespace understudy {

void RemoteSession::Flush() {
  if (IsDue(link_.deadline(), sink_.Now())) Tell({}, link::Tick{});
  ReportEvents();
  PerformOrders();
  do {
    for (auto& [exchange, fetch] : fetches_) {
      fetch.Start();
      if (paused_ && !link_.is_leaving()) continue;
      for (Fetch::News& news : fetch.Poll()) Tell(exchange, std::move(news));
    }
  } while (PerformOrders());
  timer_.Set(link_.deadline());
}

link::Link::Remains RemoteSession::remains() const {
  link::Link::Remains remains = link_.remains();
  for (const auto& [exchange, fetch] : fetches_) {
    if (link_.IsStream(exchange))
      remains.last_event_id = fetch.last_event_id().value_or(remains.last_event_id);
  }
  return remains;
}

bool RemoteSession::PerformOrders() {
  std::vector<link::Order> orders = link_.TakeOrders();
  for (link::Order& order : orders) {
    Fetch::Legacy legacy;
    if (const auto last = fetches_.extract(order.exchange)) legacy = last.mapped().legacy();
    if (auto* request = std::get_if<link::Request>(&order.what))
      fetches_.try_emplace(order.exchange, upstream_, std::move(*request), legacy);
  }
  return !orders.empty();
}

void RemoteSession::Tell(ExchangeId exchange, Fetch::News news) {
  const link::Input input{sink_.Now(), exchange, std::move(news)};
  if (tap_) tap_(id_, input);
  link_.Receive(input);
  ReportEvents();
}

void RemoteSession::ReportEvents() {
  while (std::optional<Event::What> event = link_.TakeEvent()) sink_(*std::move(event));
}

void RemoteServer::Start(const action::StartWorker& start) {
  sessions_.try_emplace(start.worker, upstream_, start.worker, sink_, tap_);
  sink_(event::WorkerSpawned{start.worker});
}

void RemoteServer::WithHeaders(std::function<void(const std::vector<std::string>&)> then) {
  const std::optional<std::vector<std::string>> identity = upstream_.credentials.Identity();
  identity ? then(*identity) : awaiting_headers_.push_back(std::move(then));
}

bool RemoteServer::IsQuiet() const {
  return !upstream_.credentials.has_child() &&
         std::ranges::all_of(sessions_, [](const auto& entry) { return entry.second.IsQuiet(); });
}

void RemoteServer::Bequeath(v1::HandOver& hand_over) const {
  upstream_.http.Bequeath(hand_over);
  upstream_.credentials.Bequeath(hand_over);
  for (const auto& [id, session] : sessions_) {
    hand_over.set_worker(NumberOf(id));
    *hand_over.mutable_remote()->mutable_link() = HandOver(session.remains());
  }
}

void RemoteServer::TakeOver(const v1::HandOver& hand_over) {
  upstream_.http.TakeOver(hand_over);
  upstream_.credentials.TakeOver(hand_over);
  if (!hand_over.has_remote()) return;
  const WorkerId id{hand_over.worker()};
  sessions_.try_emplace(id, upstream_, id, sink_, tap_)
      .first->second.TakeOver(
          std::get<link::Link::Remains>(TakeOverLink(hand_over.remote().link())));
}

void RemoteServer::Flush() {
  upstream_.credentials.Flush();
  for (auto& then : std::exchange(awaiting_headers_, {})) WithHeaders(std::move(then));
  // A transfer may end as soon as it starts, and no socket will say so.
  do {
    for (auto place = sessions_.begin(); place != sessions_.end();) {
      place->second.Flush();
      place = place->second.gone() ? sessions_.erase(place) : std::next(place);
    }
  } while (upstream_.http.Proceed());
  if (upstream_.credentials.TakeSignIn()) sink_(event::SignedIn{});
}

}  // namespace understudy
