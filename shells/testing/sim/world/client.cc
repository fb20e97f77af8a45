#include "shells/testing/sim/world/client.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/text.h"
#include "core/json/text.h"
#include "shells/testing/sim/verdicts.h"

namespace understudy::sim {
namespace {

using Opening = Scenario::Opening;

constexpr std::string_view kModernMeta =
    R"("io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
    R"("io.modelcontextprotocol/clientCapabilities":{})";
constexpr std::string_view kInitializeMembers =
    R"("protocolVersion":"2025-11-25","capabilities":{"roots":{"listChanged":true},"sampling":{}},)"
    R"("clientInfo":{"name":"sim","version":"1"})";

std::string Member(std::string_view name, std::string_view json) {
  return Cat("\"", name, "\":", json);
}

}  // namespace

void Client::Start(std::function<void()> on_served) {
  on_served_ = std::move(on_served);
  world_.After(world_.Latency(), [this] {
    const Opening opening = world_.scenario().opening;
    if (opening == Opening::kDiscoverThenHandshake) {
      // It moves on without a word if there is no answer, and cancels only much later.
      world_.After(1s, [this] { OpenOnce(); });
      world_.After(world_.UntilCalm() + 1min,
                   [this, id = RequestId(JsonView(Cat(next_id_)))] { Cancel(id); });
      return Write(Compose({"server/discover", ""}, Cat(next_id_++), /*batched=*/false));
    }
    if (opening == Opening::kHandshake || opening == Opening::kCurt) return Open();
    if (opening == Opening::kModern && world_.random().Percent(50)) Call({"server/discover", ""});
    if (opening == Opening::kHasty) {
      Open();
      Notify("notifications/initialized");
    }
    ScheduleMove(world_.scenario().client_moves);
  });
}

void Client::Open() { Call({"initialize", std::string(kInitializeMembers)}); }

void Client::OpenOnce() {
  if (!std::exchange(has_opened_, true)) Open();
}

void Client::OnOpened(const Frame& response) {
  if (world_.scenario().opening == Opening::kHasty) return;
  if (response->kind == FrameKind::kError) {
    if (!world_.calm()) world_.After(std::max<Duration>(world_.Stall(), 10ms), [this] { Open(); });
    return;
  }
  world_.After(world_.Latency(), [this] {
    shook_hands_ = world_.scenario().opening != Opening::kCurt;
    if (shook_hands_) Notify("notifications/initialized");
    ScheduleMove(world_.scenario().client_moves);
  });
}

void Client::ScheduleMove(size_t moves_left) {
  if (moves_left == 0 || world_.calm()) return;
  const Duration pause =
      world_.random().Percent(55)
          ? world_.Latency()
          : world_.random().UpTo(world_.UntilCalm() * 4 / static_cast<int64_t>(moves_left + 4));
  world_.After(pause, [this, moves_left] {
    Move();
    ScheduleMove(moves_left - 1);
  });
}

void Client::Move() {
  Random& random = world_.random();
  Misbehave();
  if (!pending_.empty() && random.Percent(12)) {
    const auto victim = static_cast<ptrdiff_t>(random.Below(pending_.size()));
    return Cancel(RequestId(std::next(pending_.begin(), victim)->first));
  }
  if (!world_.scenario().modern() && random.Percent(6)) {
    return Notify(random.OneOf({"notifications/roots/list_changed", "notifications/custom"}));
  }
  if (world_.scenario().uses_batches && random.Percent(25)) return SendBatch();
  Call(DrawRequest(/*ordered=*/true));
}

void Client::Misbehave() {
  if (!blocked_ && world_.Strikes(Fault::kClientBlocks)) {
    world_.Emit(event::ClientBackpressure{blocked_ = true});
    world_.After(world_.Stall(),
                 [this] { world_.Emit(event::ClientBackpressure{blocked_ = false}); });
  }
  if (world_.Strikes(Fault::kClientGarbage)) {
    Write(world_.random().OneOf({"", "{", "42", "[]", "[1]", R"({"id":"bad","method":"ping"})",
                                 R"({"jsonrpc":"2.0","id":"nobody","result":{}})",
                                 R"({"jsonrpc":"2.0","method":"notifications/cancelled"})"}));
  }
  if (!pending_.empty() && world_.Strikes(Fault::kClientOddIds)) {
    const Pending& first = pending_.begin()->second;
    if (!first.batched) Write(Cat(R"({"jsonrpc":"2.0","method":"ping","id":)", first.id, "}"));
  }
}

void Client::SendBatch() {
  std::vector<std::string> members;
  for (uint64_t left = 1 + world_.random().Below(3); left > 0; --left) {
    const Request request = DrawRequest(/*ordered=*/false);
    members.push_back(Compose(request, FreshId(), /*batched=*/true));
  }
  if (world_.random().Percent(20)) members.emplace_back(R"({"jsonrpc":"2.0","method":"note"})");
  if (world_.Strikes(Fault::kClientGarbage)) {
    members.emplace(world_.random().Percent(50) ? members.begin() : members.end(), "7");
  }
  if (world_.Strikes(Fault::kOversize)) {
    members.push_back(Cat(R"({"jsonrpc":"2.0","method":"note","params":{"pad":")",
                          std::string(kOversizePadding, 'x'), R"("}})"));
  }
  Write(JsonArray(members));
}

void Client::Cancel(const RequestId& id) {
  const auto found = pending_.find(id);
  if (found == pending_.end()) return;
  const Pending cancelled = found->second;
  Notify("notifications/cancelled", Cat("{", Member("requestId", cancelled.id), "}"));
  if (cancelled.request.method == "initialize") return;
  witness_.OnCancelled(cancelled.serial);
  pending_.erase(found);
  if (!cancelled.batched && !lookalike_ids_.contains(cancelled.id) &&
      world_.Strikes(Fault::kClientOddIds)) {
    // It takes no follow-up that the cancelled call's late answer could mislead.
    Write(Compose({"tools/call", Member("name", R"("write")")}, cancelled.id, /*batched=*/false));
  }
}

Client::Request Client::DrawRequest(bool ordered) {
  Random& random = world_.random();
  if (random.Percent(62)) return DrawToolCall(ordered);
  const std::string uri = Member("uri", Cat(R"("file:///)", random.Below(3), R"(")"));
  if (random.Percent(60)) {
    return {random.OneOf({"tools/list", "tools/list", "prompts/list", "resources/list",
                          "resources/read", "prompts/get", "custom/act"}),
            uri};
  }
  if (!world_.scenario().modern()) {
    if (random.Percent(25)) return {"logging/setLevel", Member("level", R"("debug")")};
    return {random.OneOf(
                {"ping", "resources/subscribe", "resources/subscribe", "resources/unsubscribe"}),
            uri};
  }
  if (!ordered || random.Percent(30)) return {"server/discover", ""};
  return {"subscriptions/listen",
          Member("notifications", R"({"toolsListChanged":true,"resourcesListChanged":true,)"
                                  R"("resourceSubscriptions":["file:///0"]})")};
}

Client::Request Client::DrawToolCall(bool ordered) {
  Random& random = world_.random();
  const Scenario& scenario = world_.scenario();
  std::string_view tool =
      random.OneOf({"read", "read", "read", "write", "write", "open", "open", "put", "send", "flip",
                    "converge", "never", "safe", "order", "probe", "extra", "unlisted"});
  if (scenario.uses_pins && ordered && random.Percent(10)) tool = "pin";
  if (scenario.uses_checkpoints && ordered && random.Percent(35))
    tool = random.OneOf({"count", "count", "probe"});
  if (scenario.uses_context && ordered && random.Percent(16))
    tool = random.OneOf({"use", "assume"});
  const bool has_key =
      tool == "open" ? !scenario.uses_pins || random.Percent(90) : random.Percent(50);
  const std::string key = ordered ? Cat("k", random.Below(3)) : std::string(kUncheckedKey);
  std::string members = Cat(Member("name", Quote(tool)), ",",
                            Member("arguments", has_key ? Cat(R"({"key":")", key, R"("})") : "{}"));
  if (knows_agent_tools_ && random.Percent(40)) {
    ++world_.tally()["agent tool called"];
    if (random.Percent(30)) {
      return {"tools/call",
              Member("name", Quote(random.OneOf({"understudy_status", "understudy_reload"})))};
    }
    members = Cat(R"("name":"understudy_call","arguments":{)", members, "}");
  }
  const bool stateful = tool == "open" || tool == "pin" || tool == "put" || tool == "use" ||
                        tool == "assume" || tool == "count";
  if (scenario.uses_tasks && scenario.version == "2025-11-25" && !stateful && random.Percent(20)) {
    members += R"(,"task":{})";
  }
  if (ordered && world_.Strikes(Fault::kOversize)) {
    members += Cat(R"(,"pad":")", std::string(random.OneOf<size_t>({3000, kOversizePadding}), 'x'),
                   R"(")");
  }
  return {"tools/call", std::move(members)};
}

std::string Client::FreshId() {
  const uint64_t number = next_id_++;
  if (!world_.Strikes(Fault::kClientOddIds)) return std::to_string(number);
  switch (world_.random().Below(3)) {
    case 0:
      return Cat("\"", number - 1, "\"");
    case 1:
      return Cat("12345678901234567890123456789", number);
    default:
      const std::string id = std::to_string(2147483647 - world_.random().Below(12));
      return lookalike_ids_.insert(id).second ? id : std::to_string(number);
  }
}

std::string Client::Compose(const Request& request, const std::string& id, bool batched) {
  const RequestId key{JsonView(id)};

  const uint64_t serial = witness_.Register({key, shook_hands_});
  pending_[key] = {request, id, serial, batched};

  std::string meta;
  if (world_.scenario().modern() || request.method == "server/discover") meta = kModernMeta;
  if (request.method == "tools/call" && world_.random().Percent(30)) {
    meta += Cat(meta.empty() ? "" : ",", Member("progressToken", Cat(serial)));
  }
  if (!pinged_ && world_.random().Percent(5)) {
    world_.After(world_.Latency(), [this, key] {
      if (shook_hands_ || world_.scenario().modern()) Cancel(key);
    });
  }
  return Cat(R"({"jsonrpc":"2.0", "id":)", id, R"(,"method":")", request.method,
             R"(","params":{"serial":)", serial, request.members.empty() ? "" : ",",
             request.members, meta.empty() ? "" : Cat(R"(,"_meta":{)", meta, "}"), "}}");
}

void Client::Call(const Request& request) { Write(Compose(request, FreshId(), /*batched=*/false)); }

void Client::CallSoon(Request request) {
  const bool dawdles = world_.random().Percent(15);
  world_.After(dawdles ? world_.Stall() : world_.Latency(),
               [this, request = std::move(request)] { Call(request); });
}

void Client::Notify(std::string_view method, std::string_view params) {
  Write(Cat(R"({"jsonrpc":"2.0","method":")", method, R"(","params":)", params, "}"));
}

void Client::Write(std::string_view line) {
  if (!input_ended_) world_.Emit(event::ClientLine{world_.Receive(Decoder::Source::kClient, line)});
}

void Client::MakeLastCall() {
  pinged_ = true;
  // No client can retry in the very instant of a refusal.
  world_.After(1ms, [this] { Call({"tools/call", R"("name":"put")"}); });
}

void Client::EndInput() {
  if (!std::exchange(input_ended_, true)) world_.Emit(event::ClientInputEnded{});
}

void Client::Receive(const SharedText& line) {
  for (const Frame& frame : FramesIn(world_.Parse(line.view()))) {
    if (frame.is_response()) {
      OnResponse(frame);
    } else if (frame->kind == FrameKind::kRequest) {
      OnCallback(frame);
    } else if (frame->method == Method::kToolsChanged && world_.random().Percent(60) &&
               (shook_hands_ || world_.scenario().modern()) && !std::exchange(refreshing_, true)) {
      // One listing answers all the announcements that came meanwhile, on however many listens.
      world_.After(world_.Latency(), [this] {
        refreshing_ = false;
        Call({"tools/list", ""});
      });
    }
  }
}

void Client::OnResponse(const Frame& response) {
  const bool refuses_repeated_id =
      HasErrorCode(response, world_.scenario().settings.failures.repeated_id_code) &&
      !FailureIn(response);
  if (refuses_repeated_id) return;
  const auto answered = pending_.extract(response->id);
  if (!answered) return;
  const Request& request = answered.mapped().request;
  witness_.OnResponse(answered.mapped().serial, response);

  if (request.method == "initialize") return OnOpened(response);
  if (request.method == "server/discover" && !world_.scenario().modern()) {
    return world_.After(world_.Latency(), [this] { OpenOnce(); });
  }
  if (response->kind == FrameKind::kError || FailureIn(response)) return;
  last_call_succeeded_ |= pinged_;
  knows_agent_tools_ |=
      response->body["tools"].text().find("understudy_call") != std::string_view::npos;
  if (on_served_ && witness_.has_server() && request.method != "ping" &&
      request.method != "server/discover") {
    std::exchange(on_served_, nullptr)();
  }
  if (world_.random().Percent(85)) FollowUp(request, response);
}

void Client::FollowUp(const Request& request, const Frame& response) {
  const JsonView task = response->task ? response->task : response->body;
  if (const JsonView cursor = response->body["nextCursor"]) {
    CallSoon({"tools/list", Member("cursor", cursor.text())});
  } else if (response->request_state && request.method == "tools/call") {
    ++world_.tally()["multi-round call continued"];
    const std::string_view first_round =
        std::string_view(request.members).substr(0, request.members.find(R"(,"inputResponses")"));
    CallSoon({request.method, Cat(first_round, R"(,"inputResponses":{},)",
                                  Member("requestState", response->request_state.text()))});
  } else if (task["status"].Spells("working")) {
    ++world_.tally()["task followed"];
    const char* const fetch = world_.scenario().modern() ? "tasks/get" : "tasks/result";
    CallSoon({world_.random().OneOf({"tasks/get", fetch, fetch, "tasks/cancel"}),
              Member("taskId", task["taskId"].text())});
  }
}

void Client::OnCallback(const Frame& callback) {
  ++world_.tally()["callback"];
  const std::string result = world_.Strikes(Fault::kErrorAnswer)
                                 ? R"("error":{"code":-1,"message":"declined"})"
                                 : Cat(R"("result":{"roots":[],"to":)", callback->body.text(), "}");
  const std::string line =
      Cat(R"({"jsonrpc":"2.0","id":)",
          world_.Strikes(Fault::kClientOddIds) ? Quote(callback->id_text.text())
                                               : Cat(callback->id_text.text()),
          ",", result, "}");
  world_.After(world_.Strikes(Fault::kSlowAnswer) ? world_.Stall() : world_.Latency(),
               [this, line] { Write(line); });
}

}  // namespace understudy::sim
