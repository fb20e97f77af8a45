#include "shells/remote/remote_session.h"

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

}  // namespace understudy
