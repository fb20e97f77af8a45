#include "core/hub/outbox.h"

namespace understudy::hub {

Outbox::Exchange* Outbox::Find(ExchangeId exchange) {
  const auto found = open_.find(exchange);
  return found == open_.end() ? nullptr : &found->second;
}

void Outbox::Respond(ExchangeId exchange, HttpResponse response) {
  const auto open = open_.extract(exchange);
  if (!open) return;
  if (open.mapped().accepts.json || response.status != 200 || response.body.size() == 0)
    return Add(hub::Respond{exchange, std::move(response)});
  Add(hub::SendEvent{exchange, {}, std::move(response.body), std::move(response.headers)});
  Add(hub::EndStream{exchange});
}

void Outbox::SendEvent(ExchangeId exchange, std::string id, SharedText line) {
  if (open_.contains(exchange)) Add(hub::SendEvent{exchange, std::move(id), std::move(line)});
}

void Outbox::EndStream(ExchangeId exchange) {
  if (open_.erase(exchange) > 0) Add(hub::EndStream{exchange});
}

void Outbox::Submit(SessionNumber session, Line line) {
  Add(Post{session, event::ClientLine{std::move(line)}});
}

void Outbox::Submit(SessionNumber session, const SharedText& line) {
  Submit(session, from_client_.Decode(line.view()));
}

}  // namespace understudy::hub
