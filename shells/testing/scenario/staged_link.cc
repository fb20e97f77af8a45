#include "shells/testing/scenario/staged_link.h"

#include "core/base/text.h"
#include "core/wire/decoder.h"
#include "shells/testing/scenario/macros.h"
#include "shells/testing/scenario/shorthand.h"

namespace understudy::scenario {
namespace {

std::string SpellRequest(const link::Request& request) {
  std::string text = request.method;
  if (request.body.size() > 0) text += " " + FoldMacros(SpellFrame(request.body.view()));
  std::string marks;
  const auto mark = [&](std::string_view what) { marks += Cat(marks.empty() ? "" : ", ", what); };
  for (const Header& header : request.headers) {
    if (header.name == kSessionHeader) mark("session " + header.value);
    if (header.name == "Last-Event-ID") mark("after " + header.value);
    if (header.name.starts_with("Mcp-Param-")) mark(Cat(header.name, ": ", header.value));
  }
  if (request.is_redirected) mark("redirected");
  if (request.renews_credentials) mark("new credentials");
  return marks.empty() ? text : Cat(text, " (", marks, ")");
}

link::Refused ReadRefusal(Words words) {
  link::Refused refused{.status = ToNumber(words.Take())};
  while (!words.empty()) {
    if (words.Take("saying")) {
      const std::string text = words.TakeRest();
      refused.body = ReadFrame(Words(text)).value_or(text);
      break;
    }
    const auto [name, value] = words.TakeAssignment();
    if (name == "retry-after") refused.retry_after = ParseDuration(value).value_or(0s);
    if (name == "took") refused.took = ParseDuration(value).value_or(0s);
    if (name == "to")
      refused.redirection = {.origin = value == "home" ? "" : value,
                             .leaves_tls = value == "plain"};
    refused.has_challenge |= name == "challenge";
    refused.has_new_login |= name == "new-login";
    refused.can_renew |= name == "renewable";
    if (name == "sign-in") refused.sign_in = "it needs a sign-in; run `understudy login u`";
  }
  return refused;
}

std::optional<link::Ended> ReadEnd(Words words) {
  using How = link::Ended::How;
  link::Ended ended;
  if (words.Take("breaks")) {
    ended = {How::kCut, "did not finish its answer"};
  } else if (words.Take("cannot connect")) {
    ended = {How::kUnreachable, "could not be reached", "check that it is running"};
  } else if (!words.Take("ends")) {
    return std::nullopt;
  }
  while (!words.empty()) {
    const auto [name, value] = words.TakeAssignment();
    if (name == "id") ended.last_event_id = value;
    if (name == "retry") ended.retry = ParseDuration(value);
  }
  return ended;
}

}  // namespace

std::vector<std::string> StagedLink::TakeRequests(Instant now, bool is_scripted) {
  std::vector<std::string> spelled;
  for (auto orders = link_.TakeOrders(); !orders.empty(); orders = link_.TakeOrders()) {
    for (const link::Order& order : orders) {
      const auto* request = std::get_if<link::Request>(&order.what);
      if (request == nullptr) {
        if (const auto closed = open_.extract(order.exchange))
          spelled.push_back("hangs up on " + SpellRequest(closed.mapped().request));
        continue;
      }
      open_[order.exchange] = {*request};
      const JsonView message(request->body.view());
      const bool resumes = std::ranges::count(request->headers, "Last-Event-ID", &Header::name) > 0;
      const bool is_routine = !is_scripted && !resumes && !(message["id"] && message["method"]);
      if (!is_routine || request->method != "GET") spelled.push_back(SpellRequest(*request));
      if (!is_routine) continue;
      if (request->method != "GET") OpenIfNeeded(now, order.exchange, /*is_stream=*/false);
      request->method == "GET" ? End(now, order.exchange, link::Refused{405})
                               : End(now, order.exchange, link::Ended{});
    }
  }
  return spelled;
}

void StagedLink::Write(Instant now, const Line& line) {
  const auto* frame = std::get_if<Frame>(&line.content);
  const std::optional<ExchangeId> asked =
      frame != nullptr && frame->is_response() ? Find(SpellId((*frame)->id_text)) : std::nullopt;
  if (open_.empty()) return;
  const ExchangeId id = asked.value_or(open_.rbegin()->first);
  OpenIfNeeded(now, id, /*is_stream=*/!asked && frame != nullptr && !frame->is_response());
  link_.Receive({now, id, link::Received{line}});
  if (asked) End(now, id, link::Ended{});
}

bool StagedLink::Play(Instant now, Words words) {
  if (words.Take("has no sessions")) return !(has_sessions_ = false);
  const std::optional<ExchangeId> id = Find(words.Take());
  if (!id) return false;
  if (words.Take("status")) {
    End(now, *id, ReadRefusal(words));
    return true;
  }
  if (words.Take("streams")) {
    OpenIfNeeded(now, *id, /*is_stream=*/true);
    if (words.empty()) return true;
  }
  const std::optional<link::Ended> ended = ReadEnd(words);
  if (ended) End(now, *id, *ended);
  return ended.has_value();
}

std::optional<ExchangeId> StagedLink::Find(std::string_view name) const {
  for (auto each = open_.rbegin(); each != open_.rend(); ++each) {
    const JsonView message(each->second.request.body.view());
    if (each->second.request.method == name || message["method"].Spells(name) ||
        (message["id"] && SpellId(message["id"]) == name))
      return each->first;
  }
  return std::nullopt;
}

void StagedLink::OpenIfNeeded(Instant now, ExchangeId id, bool is_stream) {
  if (std::exchange(open_.at(id).has_head, true)) return;
  link_.Receive({now, id, link::Opened{is_stream, has_sessions_ ? Cat("s", NumberOf(id_)) : ""}});
}

void StagedLink::End(Instant now, ExchangeId id, decltype(link::Input::what) how) {
  open_.erase(id);
  link_.Receive({now, id, std::move(how)});
}

}  // namespace understudy::scenario
