#include "core/http/switchboard.h"

#include <charconv>

#include "core/base/check.h"
#include "core/base/ids.h"
#include "core/base/text.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy {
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
  const bool listens = request->method == Method::kListen;
  UNDERSTUDY_CHECK(open_
                       .emplace(caller, Open{std::string(request->id_text.text()),
                                             std::string(request->progress_token.text()), listens})
                       .second);
  listens_ += listens ? 1 : 0;
  Splice splice(request.text());
  ReplaceEvery(request.root(), "id", NameOfCaller(caller), splice);
  ReplaceEvery(request->meta, "progressToken", NameOfCaller(caller), splice);
  return splice.Apply();
}

std::optional<SharedText> Switchboard::HangUp(ExchangeId caller) {
  const auto open = open_.find(caller);
  if (open == open_.end()) return std::nullopt;
  Close(open);
  return ComposeCancellation(NameOfCaller(caller), "The client has hung up");
}

std::optional<Switchboard::Routed> Switchboard::Route(const Frame& frame) {
  if (frame->kind == FrameKind::kRequest) return std::nullopt;
  const bool is_progress = frame->method == Method::kProgress;
  const bool is_cancellation = frame->method == Method::kCancelled;
  JsonView name = frame.is_response() ? frame->id_text : frame->subscription;
  if (is_progress || is_cancellation)
    name = frame->body[is_progress ? "progressToken" : "requestId"];
  const auto open = Find(name);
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
  if (routed.is_last) Close(open);
  return routed;
}

std::optional<ExchangeId> Switchboard::CallerOf(JsonView id) {
  const std::string name = id.String();
  uint64_t number = 0;
  if (name.starts_with('c')) std::from_chars(name.data() + 1, name.data() + name.size(), number);
  return name == Cat("c", number) ? std::optional(ExchangeId{number}) : std::nullopt;
}

std::map<ExchangeId, Switchboard::Open>::iterator Switchboard::Find(JsonView id) {
  const std::optional<ExchangeId> caller = CallerOf(id);
  return caller ? open_.find(*caller) : open_.end();
}

void Switchboard::Close(std::map<ExchangeId, Open>::iterator open) {
  listens_ -= open->second.listens ? 1 : 0;
  open_.erase(open);
}

}  // namespace understudy
