#include "core/hub/switchboard.h"

#include <algorithm>
#include <charconv>

#include "core/base/check.h"
#include "core/base/ids.h"
#include "core/base/text.h"
#include "core/json/splice.h"
#include "core/wire/compose.h"

namespace understudy::hub {
namespace {

// A string, so that it never meets the numbers that the session gives its own requests.
std::string NameOfCaller(ExchangeId caller) { return Cat("\"c", NumberOf(caller), "\""); }

// Parsers disagree about which of two members of one name counts, so none may keep the client's
// value.
void ReplaceEvery(JsonView object, std::string_view name, std::string_view json, Splice& splice) {
  for (const JsonMember& member : object.Members()) {
    if (member.name.Spells(name)) splice.Replace(member.value, json);
  }
}

}  // namespace

SharedText Switchboard::Connect(ExchangeId caller, const Frame& request) {
  const Open open{std::string(request->id_text.text()), std::string(request->progress_token.text()),
                  request->method == Method::kListen};
  UNDERSTUDY_CHECK(open_.emplace(caller, open).second);
  Splice splice(request.text());
  ReplaceEvery(request.root(), "id", NameOfCaller(caller), splice);
  ReplaceEvery(request->meta, "progressToken", NameOfCaller(caller), splice);
  return splice.Apply();
}

std::optional<SharedText> Switchboard::HangUp(ExchangeId caller) {
  if (open_.erase(caller) == 0) return std::nullopt;
  return ComposeCancellation(NameOfCaller(caller), "The client has hung up");
}

std::optional<Switchboard::Routed> Switchboard::Route(const Frame& frame) {
  if (frame->kind == FrameKind::kRequest) return std::nullopt;
  const bool is_progress = frame->method == Method::kProgress;
  const bool is_cancellation = frame->method == Method::kCancelled;
  JsonView name = frame.is_response() ? frame->id_text : frame->subscription;
  if (is_progress || is_cancellation)
    name = frame->body[is_progress ? "progressToken" : "requestId"];
  const auto open = open_.find(CallerOf(name));
  if (open == open_.end()) return std::nullopt;
  const Open& request = open->second;
  if (is_progress ? request.token.empty() : !frame.is_response() && !request.listens)
    return std::nullopt;

  Splice splice(frame.text());
  splice.Replace(name, is_progress ? request.token : request.id);
  if (frame->subscription && frame->subscription.text().data() != name.text().data() &&
      request.listens)
    splice.Replace(frame->subscription, request.id);
  Routed routed{open->first, splice.Apply(), frame.is_response() || is_cancellation};
  if (routed.is_last) open_.erase(open);
  return routed;
}

ExchangeId Switchboard::CallerOf(JsonView id) {
  const std::string name = id.String();
  uint64_t number = 0;
  if (name.starts_with('c')) std::from_chars(name.data() + 1, name.data() + name.size(), number);
  return ExchangeId{name == Cat("c", number) ? number : 0};
}

bool Switchboard::has_calls() const {
  return std::ranges::any_of(open_, [](const auto& entry) { return !entry.second.listens; });
}

}  // namespace understudy::hub
