#include "core/hub/outbox.h"

#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy::hub {

SharedText ComposeLostAnswer(std::string_view id, int code) {
  return ComposeError(
      id, code,
      "[understudy] The answer to this call was lost. The call may or may not have run: check its "
      "effects before you retry it.",
      JsonObject().Text("outcome", "unknown").Text("reason", "worker_lost").Build());
}

SessionNumber Outbox::OwnerOf(ExchangeId exchange) const {
  const auto found = open_.find(exchange);
  return found == open_.end() ? kNobody : found->second.owner;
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

}  // namespace understudy::hub
