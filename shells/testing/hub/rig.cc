#include "shells/testing/hub/rig.h"

#include <algorithm>
#include <stdexcept>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/http/admission.h"
#include "core/json/text.h"
#include "core/status.h"
#include "core/wire/compose.h"

namespace understudy::hub {
namespace {

constexpr std::string_view kOffer =
    R"("capabilities":{"tools":{},"logging":{},"resources":{"subscribe":true}})";

std::string ListOf(const std::vector<std::string>& names) {
  std::vector<std::string> tools;
  tools.reserve(names.size());
  for (const std::string& name : names)
    tools.push_back(
        JsonObject()
            .Text("name", name)
            .Json("inputSchema", R"({"type":"object"})")
            .Json("annotations", name.starts_with("get") ? R"({"readOnlyHint":true})" : "")
            .Build());
  return JsonArray(tools);
}

}  // namespace

std::string Rig::Reply::Header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &understudy::Header::name);
  return found == headers.end() ? "" : found->value;
}

std::string Rig::Reply::Text() const {
  std::string text;
  for (const Message& message : messages) text += message.line;
  return text;
}

Rig::Rig(Plan plan, Habits habits, bool signs_ids)
    : settings_(plan.settings),
      habits_(std::move(habits)),
      signs_ids_(signs_ids),
      hub_(std::move(plan), *this) {}

ExchangeId Rig::Request(ServedRequest request) {
  const ExchangeId exchange{replies_.size() + 1};
  Reply& reply = replies_[exchange];
  if (const std::optional<Denial> denial = FaultOfHead(request)) {
    reply.status = denial->status;
    reply.is_over = true;
  } else {
    Run(hub_.OnRequest(now_, exchange, std::move(request)));
  }
  return exchange;
}

void Rig::HangUp(ExchangeId exchange) {
  if (!std::exchange(replies_.at(exchange).is_over, true)) Run(hub_.OnHangUp(now_, exchange));
}

void Rig::Slow(ExchangeId exchange, bool again) {
  if (reply(exchange).status == 0 && !reply(exchange).is_over)
    Run(hub_.OnSlow(now_, exchange, again));
}

ExchangeId Rig::OpenWindow() {
  const ExchangeId window{replies_.size() + 1};
  replies_[window].status = 200;
  Run(hub_.OnWindowOpened(now_, window));
  return window;
}

void Rig::WriteFrom(ExchangeId window, std::string_view line) {
  Run(hub_.OnWindowLine(now_, window, Decoder(Decoder::Source::kClient).Decode(line)));
}

void Rig::CloseWindow(ExchangeId window) { Run(hub_.OnWindowClosed(now_, window)); }

void Rig::Answer(size_t process, size_t call) {
  Process& server = processes_.at(process - 1);
  const Frame request = server.calls.at(call);
  server.calls.erase(server.calls.begin() + static_cast<std::ptrdiff_t>(call));
  const JsonView arguments = request->body["arguments"];
  if (arguments["as"]) server.identity = arguments["as"].String();
  Write(process, ComposeResult(request->id_text.text(),
                               JsonObject()
                                   .Json("resultType", request->version ? R"("complete")" : "")
                                   .Json("content", JsonArray({TextBlock("done")}))
                                   .Json("arguments", arguments.text())
                                   .Json("process", Cat(process))
                                   .Text("identity", server.identity)
                                   .Json("roots", server.roots)
                                   .Build()));
  Run({});
}

void Rig::AnswerAll() {
  const auto is_busy = [](const Process& each) { return !each.calls.empty(); };
  for (auto busy = processes_.begin();
       (busy = std::ranges::find_if(processes_, is_busy)) != processes_.end();)
    Answer(static_cast<size_t>(busy - processes_.begin()) + 1);
}

void Rig::Say(size_t process, std::string_view line) {
  Write(process, SharedText(std::string(line)));
  Run({});
}

void Rig::Crash(size_t process) {
  End(process, 1);
  Run({});
}

void Rig::Break(SessionNumber session) {
  for (const auto& [worker, process] : sessions_.at(session)->processes) End(process, 0);
  sessions_.erase(session);
  Run(hub_.OnSessionBroken(now_, session));
  Run(hub_.OnSessionActed(now_, session, {action::Exit{1}}));
}

void Rig::Signal() { Run(hub_.OnSignal(now_, Signal::kTerminate)); }

void Rig::Rollover(Ticket ticket) { Run(hub_.OnRolloverRequested(now_, {ticket})); }

void Rig::Pass(Duration time) {
  const Instant end = now_ + time;
  for (size_t ticks = 0;; ++ticks) {
    UNDERSTUDY_CHECK(ticks < 100'000);
    Deadline next = hub_.deadline();
    for (const auto& [number, session] : sessions_) KeepEarliest(next, session->state.deadline());
    if (!next || *next > end) break;
    now_ = std::max(now_, *next);
    for (const auto& [number, session] : sessions_) {
      if (IsDue(session->state.deadline(), now_))
        to_perform_.emplace_back(Post{number, event::Tick{}});
    }
    Run({});
    if (IsDue(hub_.deadline(), now_)) Run(hub_.OnTick(now_));
  }
  now_ = end;
}

std::vector<size_t> Rig::Running() const {
  std::vector<size_t> running;
  for (size_t number = 1; number <= last_process(); ++number) {
    if (process(number).runs) running.push_back(number);
  }
  return running;
}

std::string Rig::Issue(JsonView opening) {
  return Cat("s", ++last_id_, signs_ids_ ? opening.text() : "");
}

std::optional<std::string> Rig::OpeningIn(const std::string& id) {
  const size_t opening = id.find('{');
  return signs_ids_ && opening != std::string::npos ? std::optional(id.substr(opening))
                                                    : std::nullopt;
}

std::string Rig::NewIncarnation() { return Cat("i", 100'000 + ++last_id_); }

void Rig::Run(Actions actions) {
  std::ranges::move(actions, std::back_inserter(to_perform_));
  for (; !to_perform_.empty(); to_perform_.pop_front()) Perform(to_perform_.front());
  hub_.CheckInvariants();
}

Rig::Reply& Rig::OpenReply(ExchangeId exchange) {
  Reply& reply = replies_.at(exchange);
  UNDERSTUDY_CHECK(!reply.is_over);
  return reply;
}

void Rig::Perform(Action& action) {
  Match(
      action,
      [&](const Post& post) {
        Step(post.session, {now_, post.what});
      },
      [&](const Respond& respond) {
        Reply& reply = OpenReply(respond.to);
        UNDERSTUDY_CHECK(reply.status == 0);
        reply = {respond.response.status,
                 respond.response.headers,
                 {{"", std::string(respond.response.body.view())}},
                 /*streams=*/false,
                 /*is_over=*/true};
      },
      [&](const SendEvent& send) {
        Reply& reply = OpenReply(send.to);
        if (!std::exchange(reply.streams, true)) reply.headers = send.headers;
        reply.status = 200;
        reply.messages.push_back({send.id, std::string(send.line.view())});
      },
      [&](EndStream end) {
        Reply& reply = OpenReply(end.to);
        reply.status = 200;
        reply.streams = reply.is_over = true;
      },
      [&](const SendToWindow& send) {
        OpenReply(send.to).messages.push_back({"", std::string(send.line.view())});
      },
      [&](hub::CloseWindow close) { OpenReply(close.to).is_over = true; },
      [&](const StartSession& start) {
        Settings settings = settings_;
        settings.shared = start.shared;
        sessions_.emplace(start.session, std::make_unique<Session>(settings))
            .first->second->confined = start.confined;
        Step(start.session, {now_, event::Started{}});
      },
      [&](const action::RolloverOutcome& outcome) { outcomes_.push_back(outcome); },
      [&](const Log& line) { log_ += line.message + "\n"; }, [&](Finish) { finished_ = true; },
      [](const auto&) {});
}

void Rig::Step(SessionNumber number, const Event& event) {
  const auto found = sessions_.find(number);
  if (found == sessions_.end()) return;
  Session& session = *found->second;
  Transition transition = CheckedStep(std::move(session.state), event);
  session.state = std::move(transition.state);
  for (const laws::Violation& violation :
       session.laws.Check(event, transition.actions, session.state.deadline()))
    throw std::logic_error(Describe(violation));
  if (!transition.actions.empty())
    std::ranges::move(hub_.OnSessionActed(now_, number, transition.actions),
                      std::back_inserter(to_perform_));
  for (const understudy::Action& action : transition.actions) Perform(number, action);
  if (!transition.actions.empty() && Is<action::Exit>(transition.actions.back())) {
    sessions_.erase(number);
  } else if (const SharedCatalog tools = ToolsOf(session.state);
             tools && std::exchange(session.tools, tools) != tools) {
    std::ranges::move(hub_.OnSessionTools(now_, number, tools), std::back_inserter(to_perform_));
  }
}

void Rig::Perform(SessionNumber number, const understudy::Action& action) {
  std::map<WorkerId, size_t>& processes = sessions_.at(number)->processes;
  const auto post = [&](auto what) { to_perform_.emplace_back(Post{number, std::move(what)}); };
  Match(
      action,
      [&](const action::StartWorker& start) {
        UNDERSTUDY_CHECK(last_process() < 10'000);
        processes_.push_back({number, start.worker, start.trial || sessions_.at(number)->confined});
        processes[start.worker] = last_process();
        post(event::WorkerSpawned{start.worker, static_cast<int>(last_process())});
        if (!habits_.starts) End(last_process(), 1);
      },
      [&](const action::SendToWorker& send) {
        for (const Frame& frame : FramesIn(decoder_.Decode(send.line.view())))
          Receive(processes.at(send.worker), frame);
      },
      [&](action::CountDiskWrites count) {
        post(event::DiskWritesCounted{count.worker, process(processes.at(count.worker)).written});
      },
      [&](action::CloseWorkerInput close) {
        processes_.at(processes.at(close.worker) - 1).was_let_save = true;
        End(processes.at(close.worker), 0);
      },
      [&](action::SignalWorker signal) {
        End(processes.at(signal.worker), 0);
        if (signal.signal == Signal::kKill) post(event::WorkerGone{signal.worker, std::nullopt});
      },
      [&](const action::Log& line) {
        log_ += Cat("session ", NumberOf(number), ": ", line.message, "\n");
      },
      [](const auto&) {});
}

void Rig::Receive(size_t process, const Frame& frame) {
  Process& server = processes_.at(process - 1);
  if (!server.runs) return;
  server.received.push_back(frame);
  if (frame->method == Method::kCancelled)
    std::erase_if(server.calls, [&](const Frame& call) {
      return call->id == RequestId(frame->body["requestId"]);
    });
  if (habits_.asks_for_roots && JsonView(server.capabilities)["roots"] &&
      (frame->method == Method::kInitialized || frame->method == Method::kRootsChanged))
    Write(process, ComposeRequest(R"("roots")", Method::kRootsList, {}));
  if (frame->id_text.Spells("roots")) server.roots = frame->body["roots"].text();
  if (frame->kind != FrameKind::kRequest) return;
  const std::string_view id = frame->id_text.text();
  const std::string_view type = frame->version ? R"("resultType":"complete",)" : "";
  const auto answer = [&](const std::string& members) {
    Write(process, ComposeResult(id, Cat("{", type, members, "}")));
  };
  if (frame->version ? !habits_.is_modern : !habits_.shakes_hands) {
    Write(process, ComposeError(id, kMethodNotFound, "No such method"));
  } else if (frame->method == Method::kInitialize) {
    server.opened_by = frame->body["clientInfo"]["name"].String();
    server.capabilities = frame->body["capabilities"].text();
    answer(Cat(kOffer, R"(,"serverInfo":{"name":"notes","version":"1"},"protocolVersion":)",
               frame->body["protocolVersion"].text()));
  } else if (frame->method == Method::kDiscover) {
    answer(Cat(kOffer, R"(,"supportedVersions":["2026-07-28"])"));
  } else if (frame->method == Method::kToolsList) {
    std::vector<std::string> tools = habits_.tools;
    if (habits_.has_a_tool_for_sampling && JsonView(server.capabilities)["sampling"])
      tools.emplace_back("get_sample");
    answer(Cat(R"("tools":)", ListOf(tools)));
  } else if (frame->method == Method::kToolsCall) {
    if (!frame->tool.starts_with("get")) CheckOneWriter(process, frame);
    server.calls.push_back(frame);
  } else if (frame->method != Method::kListen) {
    answer(R"("resources":[],"resourceTemplates":[])");
  }
}

void Rig::CheckOneWriter(size_t process, const Frame& call) {
  if (!settings_.turns || !habits_.saves) return;
  std::erase_if(writes_, [&](const LatestWrite& write) {
    return write.at + 900ms <= now_ ||
           std::ranges::none_of(processes_.at(write.process - 1).calls,
                                [&](const Frame& each) { return each->id == write.id; });
  });
  for (const LatestWrite& write : writes_) {
    if (write.process != process || settings_.share)
      throw std::logic_error(Cat("One writer: process ", process,
                                 " got a write beside one of process ", write.process));
  }
  writes_.push_back({process, call->id, now_});
  processes_.at(process - 1).written += Kibibytes(4);
}

void Rig::Write(size_t process, const SharedText& line) {
  const Process& server = processes_.at(process - 1);
  to_perform_.emplace_back(
      Post{server.session, event::WorkerLine{server.worker, decoder_.Decode(line.view())}});
}

void Rig::End(size_t process, int code) {
  Process& server = processes_.at(process - 1);
  if (!std::exchange(server.runs, false)) return;
  server.calls.clear();
  to_perform_.emplace_back(Post{server.session, event::WorkerOutputEnded{server.worker}});
  to_perform_.emplace_back(Post{server.session, event::WorkerExited{server.worker, code}});
}

}  // namespace understudy::hub
