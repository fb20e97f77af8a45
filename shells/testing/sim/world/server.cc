#include "shells/testing/sim/world/server.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/compose.h"
#include "shells/testing/sim/verdicts.h"

namespace understudy::sim {
namespace {

constexpr int kNoSuchMethod = -32601;
constexpr std::string_view kCapabilities =
    R"("capabilities":{"tools":{},"prompts":{"listChanged":false},)"
    R"("resources":{"subscribe":true},"logging":{}})";

std::string Tag(const Frame& listen) {
  return Cat(R"("_meta":{")", kSubscriptionKey, R"(":)", listen->id_text.text(), "}");
}

}  // namespace

void Server::Receive(const Frame& frame) {
  if (frame->kind == FrameKind::kRequest) return OnRequest(frame);
  if (frame->kind == FrameKind::kNotification) return OnNotification(frame);
  if (const auto callback = callbacks_.extract(frame->id)) callback.mapped()();
}

void Server::OnRequest(const Frame& request) {
  running_.insert_or_assign(request->id, request);
  Chatter();
  if (world_.Strikes(Fault::kGarbage))
    host_.Print(Cat(R"(upstream said {"jsonrpc":"2.0","result":{"decoy":1},"id":)",
                    request->id_text.text(), "}"));
  const bool modern = world_.scenario().modern();
  const auto answer = [&](std::string members) {
    Work(request, [this, request, members = std::move(members)] { Answer(request, members); });
  };
  if (request->method != Method::kInitialize &&
      ((cut_off_ && !world_.calm()) || world_.Strikes(Fault::kErrorAnswer))) {
    return Refuse(request, kInternalError);
  }
  switch (request->method) {
    case Method::kInitialize:
      return answer(Opening(request));
    case Method::kDiscover:
      if (!modern && world_.scenario().ignores_discovery) return;
      return modern ? answer(Opening(request)) : Refuse(request, kNoSuchMethod);
    case Method::kToolsList:
      if (world_.scenario().logs_in && !world_.calm() && !std::exchange(logged_in_, true)) {
        ++world_.tally()["login before a listing"];
        return CallBack("elicitation/create", [this, request] { ListTools(request); });
      }
      return Work(request, [this, request] { ListTools(request); });
    case Method::kPromptsList:
      return answer(Cat(R"("prompts":[{"name":"p)", generation_.catalog / 2, R"("}],"ttlMs":900)"));
    case Method::kResourcesList:
      return answer(R"("resources":[],"ttlMs":900)");
    case Method::kResourcesRead:
      return answer(R"("contents":[],"ttlMs":900)");
    case Method::kToolsCall:
      return StartTool(request);
    case Method::kCallProbe:
    case Method::kCheckpoint:
    case Method::kRestore:
      if (world_.scenario().lacks_our_methods) return Refuse(request, kNoSuchMethod);
      if (request->method == Method::kCheckpoint) return GiveCheckpoint(request);
      return Work(request, [this, request] {
        request->method == Method::kRestore ? Restore(request) : GiveVerdict(request);
      });
    case Method::kListen:
      return Work(request, [this, request] { Listen(request); });
    case Method::kTasksGet:
    case Method::kTasksResult:
    case Method::kTasksCancel:
      return Work(request, [this, request] { FollowTask(request); });
    default:
      return answer("");
  }
}

void Server::OnNotification(const Frame& notification) {
  if (notification->method == Method::kCancelled) OnCancelled(notification->body["requestId"]);
  const bool roots_matter =
      notification->method == Method::kInitialized || notification->method == Method::kRootsChanged;
  if (roots_matter && world_.scenario().asks_for_roots) CallBack("roots/list", [] {});
}

void Server::OnCancelled(JsonView id) {
  if (world_.Strikes(Fault::kIgnoresCancellation)) return;
  listens_.erase(RequestId(id));
  if (running_.erase(RequestId(id)) == 1 && world_.scenario().settings.strict_cancellation) {
    Notify(NameOf(Method::kRequestFinished), Cat(R"("requestId":)", id.text()));
  }
}

std::string Server::Opening(const Frame& request) const {
  // The client's own handshake may have an id like ours, but only it goes to a worker in service.
  const bool is_clients = request->method == Method::kInitialize && host_.WasActivated();
  const bool other =
      generation_.flaw == Flaw::kOtherVersion && HasPrivateId(request) && !is_clients;
  const std::string version = Quote(other ? "2024-01-01" : world_.scenario().version);
  return request->method == Method::kInitialize
             ? Cat(R"("protocolVersion":)", version, ",", kCapabilities,
                   R"(,"serverInfo":{"name":"sim","version":"1"})")
             : Cat(R"("supportedVersions":[)", version, "],", kCapabilities, R"(,"ttlMs":900)");
}

void Server::StartTool(const Frame& call) {
  if (generation_.flaw == Flaw::kCrashesOnCalls && !world_.calm()) return host_.Crash();
  if (call->progress_token) {
    for (uint64_t step = 1, steps = world_.random().Below(4); step <= steps; ++step) {
      Notify("notifications/progress",
             Cat(R"("progressToken":)", call->progress_token.text(), R"(,"progress":)", step));
    }
  }
  const auto finish = [this, call] { Work(call, [this, call] { FinishTool(call); }); };
  if (world_.scenario().modern() || !world_.random().Percent(15)) return finish();
  CallBack(world_.random().OneOf({"sampling/createMessage", "roots/list", "ping"}), finish);
}

void Server::FinishTool(const Frame& call) {
  const Scenario& scenario = world_.scenario();
  const bool stateful = call->tool == "open" || call->tool == "pin" || call->tool == "put" ||
                        call->tool == "use" || call->tool == "assume" || call->tool == "count";
  const bool may_outlive = scenario.modern() && scenario.uses_tasks && !stateful;
  if (call->task || (may_outlive && world_.random().Percent(15))) {
    const std::string name = Cat("t", NumberOf(worker_), "-", next_number_++);
    const std::string task =
        Cat(R"("taskId":")", name, R"(","status":"working",")", scenario.modern() ? "ttlMs" : "ttl",
            R"(":)", world_.random().OneOf({"50", "60000", "3600000", R"("soon")"}));
    tasks_.insert(name);
    return Answer(call, scenario.modern() ? Cat(R"("resultType":"task",)", task)
                                          : Cat(R"("task":{)", task, "}"));
  }
  if (scenario.uses_tasks && scenario.version == "2025-11-25" && !stateful &&
      world_.random().Percent(5)) {
    const std::string sign_in =
        Cat(R"("elicitationId":"e)", NumberOf(worker_), "-", next_number_++, R"(")");
    ++world_.tally()["sign-in"];
    if (world_.random().Percent(70))
      host_.Later(world_.Stall(),
                  [this, sign_in] { Notify(NameOf(Method::kElicitationComplete), sign_in); });
    return Respond(call,
                   Cat(R"("error":{"code":-32042,"message":"sign in","data":{"elicitations":[{)",
                       sign_in, "}]}}"));
  }
  if (may_outlive && world_.random().Percent(25)) {
    return Answer(call, Cat(R"("resultType":"input_required","requestState":"r)", NumberOf(worker_),
                            "-", next_number_++, R"(")"));
  }
  const bool fails = (generation_.flaw == Flaw::kRefusesJournal && call->tool == "open") ||
                     world_.Strikes(Fault::kErrorAnswer);
  if (call->tool == "write" || call->tool == "send" || call->tool == "unlisted")
    host_.Store(static_cast<uint64_t>(call->body["serial"].Number().value_or(0)));
  const std::string serial(call->body["serial"].text());
  const std::string result =
      Cat(R"("content":[{"type":"text","text":"\ud83d"}], "structuredContent":{"n":[1.10,1e400]},)",
          fails ? R"("isError":true,)" : "", R"("ran":{"worker":)", NumberOf(worker_),
          R"(,"serial":)", serial, "}");
  if (call->tool == "count") counted_.push_back(serial);
  if (call->tool == "probe") world_.orders().emplace(std::stoul(serial), result);
  Answer(call, result);
}

void Server::GiveVerdict(const Frame& probe) {
  const JsonView params = probe->body["request"]["params"];
  const auto order = orders_.find(static_cast<uint64_t>(params["serial"].Number().value_or(0)));
  if (world_.Strikes(Fault::kErrorAnswer))
    return Answer(
        probe, world_.random().OneOf({R"("verdict":"unknown")", R"("verdict":"completed")", ""}));
  ++world_.tally()[order == orders_.end() ? "verdict: not run" : "verdict: completed"];
  // What a call of `count` did is in the checkpoint, or else has gone with its worker.
  if (params["name"].Spells("count") && std::ranges::count(counted_, params["serial"].text()) > 0)
    return Answer(probe, R"("verdict":"completed","result":{"content":[]})");
  Answer(probe, order == orders_.end()
                    ? R"("verdict":"not_run")"
                    : Cat(R"("verdict":"completed","result":{)", order->second, "}"));
}

// The state is as it was when the request was read, however late the answer is.
void Server::GiveCheckpoint(const Frame& request) {
  Work(request, [this, request, state = JsonArray(counted_)] {
    Answer(request, Cat(R"("version":1,"state":)", state));
  });
}

void Server::Restore(const Frame& request) {
  if (generation_.flaw == Flaw::kRefusesCheckpoint) return Refuse(request, kInvalidParams);
  counted_.clear();
  for (const JsonView serial : request->body["state"].Elements())
    counted_.emplace_back(serial.text());
  Answer(request, "");
}

void Server::ListTools(const Frame& request) {
  if (generation_.flaw == Flaw::kCannotList) return Refuse(request, kInternalError);
  const std::vector<std::string> tools = DeclareTools(generation_, world_.scenario().declares_all);
  const std::string cursor = request->body["cursor"].String();
  const size_t first = cursor.empty() ? 0 : std::stoul(cursor);
  const size_t end = std::min(tools.size(), first + world_.scenario().page_size);
  std::vector<std::string> page;
  for (size_t at = first; at < end; ++at) page.push_back(tools[at]);
  Answer(request, Cat(R"("ttlMs":900,"tools":)", JsonArray(page),
                      end < tools.size() || world_.Strikes(Fault::kOddCursor)
                          ? Cat(R"(,"nextCursor":")", end < tools.size() ? end : first, R"(")")
                          : ""));
  if (world_.Strikes(Fault::kCatalogChanges)) Announce(NameOf(Method::kToolsChanged), "");
}

void Server::Listen(const Frame& request) {
  running_.erase(request->id);
  listens_.insert_or_assign(request->id, request);
  Notify(NameOf(Method::kListenAcknowledged), Cat(R"("notifications":{},)", Tag(request)));
  if (!world_.Strikes(Fault::kErrorAnswer)) return;
  host_.Later(world_.Stall(), [this, request] {
    if (listens_.erase(request->id) == 1) Answer(request, Tag(request));
  });
}

void Server::FollowTask(const Frame& request) {
  const std::string name = request->body["taskId"].String();
  if (!tasks_.contains(name)) return Refuse(request, kInvalidParams);
  const bool ends = request->method != Method::kTasksGet || world_.random().Percent(60);
  const std::string_view final =
      request->method == Method::kTasksCancel ? "cancelled" : "completed";
  Answer(request, Cat(R"("taskId":")", name, R"(","status":")", ends ? final : "working", R"(")"));
}

void Server::Work(const Frame& request, std::function<void()> chore) {
  const Duration time = world_.Strikes(Fault::kSlowAnswer) ? world_.Stall() : world_.Latency();
  if (world_.scenario().single_threaded) host_.Freeze(time);
  host_.Later(time, [this, request, chore = std::move(chore)] {
    const auto running = running_.find(request->id);
    if (running != running_.end() && running->second.text() == request.text()) chore();
  });
}

void Server::CallBack(std::string_view method, std::function<void()> then) {
  const std::string id = std::to_string(next_number_++);
  const RequestId key{JsonView(id)};
  callbacks_[key] = std::move(then);
  host_.Print(Cat(R"({"jsonrpc":"2.0","id":)", id, R"(,"method":")", method,
                  R"(","params":{"from":")", NumberOf(worker_), "-", id, R"("}})"));
  if (!world_.random().Percent(10)) return;
  host_.Later(world_.Latency(), [this, id, key] {
    const auto callback = callbacks_.extract(key);
    if (!callback) return;
    Notify(NameOf(Method::kCancelled), Cat(R"("requestId":)", id));
    callback.mapped()();
  });
}

void Server::Answer(const Frame& request, std::string_view members) {
  std::string result(members);
  const auto add = [&](std::string_view member) {
    result += Cat(result.empty() ? "" : ",", member);
  };
  if (world_.scenario().modern() && !members.starts_with(R"("resultType")")) {
    add(R"("resultType":"complete")");
  }
  if (world_.Strikes(Fault::kOversize))
    add(Cat(R"("pad":")", std::string(kOversizePadding, 'x'), R"(")"));
  if (world_.Strikes(Fault::kGarbage)) add("\"latin1\":\"caf\xE9\"");
  Respond(request, Cat(R"("result":{)", result, "}"));
}

void Server::Refuse(const Frame& request, int code) {
  const std::string padding(world_.Strikes(Fault::kOversize) ? kOversizePadding : 0, 'x');
  Respond(request, Cat(R"("error":{"code":)", code, R"(,"message":"no)", padding, R"("})"));
}

void Server::Respond(const Frame& request, std::string_view member) {
  running_.erase(request->id);
  host_.Answering(request->id, [&] { PrintResponse(request, member); });
}

void Server::PrintResponse(const Frame& request, std::string_view member) {
  const JsonView asked = request->id_text;
  const std::string id = world_.scenario().stringifies_ids && request->method != Method::kListen
                             ? Quote(asked.text())
                             : std::string(asked.text());
  const std::string line = Cat("{", member, R"(, "jsonrpc":"2.0","id":)", id, "}");
  if (world_.Strikes(Fault::kLosesAnswer)) return LoseAnswer(line, id);
  if (world_.Strikes(Fault::kGarbage)) {
    host_.Print(world_.random().OneOf({Cat("Loading...", line), Cat("\x1B[0m", line),
                                       Cat(R"({"jsonrpc":"2.0","method":"note"} )", line),
                                       Cat(kByteOrderMark, line), Cat("[", line, "]"),
                                       Cat(line, "took 3 ms"), Cat("sent ", line, " in 3 ms"),
                                       Cat("{", member, R"(,"id":)", id, "}")}));
  } else {
    host_.Print(line);
  }
  if (world_.Strikes(Fault::kStrayAnswer)) {
    host_.Later(world_.Stall(), [this, line] { host_.Print(line); });
  }
}

void Server::LoseAnswer(const std::string& line, std::string_view id) {
  ++world_.tally()["answer lost"];
  const std::string head = Cat(R"({"jsonrpc":"2.0","id":)", id);
  const uint64_t how = world_.random().Below(4);
  if (how == 0) return host_.Print(head + "}");
  if (how == 1)
    return host_.Print(R"({"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}})");
  const std::string padding(world_.Strikes(Fault::kOversize) ? kOversizePadding : 0, 'x');
  host_.Print(Cat(how == 2 ? head + "," : "{", R"("result":{"text":")", padding, "a log line"));
  host_.Print(line.substr(1));
}

void Server::Notify(std::string_view method, std::string_view params) {
  host_.Print(Cat(R"({"jsonrpc":"2.0","method":")", method, R"(","params":{)", params, "}}"));
}

void Server::Announce(std::string_view method, std::string_view members) {
  if (!world_.scenario().modern()) return Notify(method, members);
  for (const auto& [id, listen] : listens_) {
    Notify(method, Cat(members, members.empty() ? "" : ",", Tag(listen)));
  }
}

void Server::Chatter() {
  if (world_.Strikes(Fault::kSickens)) (world_.random().Percent(50) ? bloated_ : cut_off_) = true;
  if (world_.scenario().complains && !world_.calm() && world_.random().Percent(4))
    host_.Complain("connection lost\n");
  if (world_.random().Percent(4)) {
    Notify("notifications/message", Cat(R"("level":"info","data":)", NumberOf(worker_)));
  }
  if (world_.random().Percent(2))
    Announce(NameOf(Method::kResourceUpdated), R"("uri":"file:///0")");
  if (world_.Strikes(Fault::kCatalogChanges)) {
    ++generation_.catalog;
    Announce(NameOf(Method::kToolsChanged), "");
  }
  if (world_.Strikes(Fault::kGarbage)) {
    host_.Print(world_.random().OneOf({"Server v1.2", "", "42", R"({"level":30})", "\x1B[32mok",
                                       R"(got {"jsonrpc":"2.0","id":1,"method":"ping"})"}));
  }
  if (world_.Strikes(Fault::kStrayAnswer)) {
    host_.Print(Cat(R"({"jsonrpc":"2.0","result":{},"id":)",
                    world_.random().OneOf({"null", R"("nobody")", "-7"}), "}"));
  }
}

}  // namespace understudy::sim
