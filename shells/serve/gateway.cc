#include "shells/serve/gateway.h"

#include <csignal>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/hand_over.h"
#include "core/version.h"
#include "shells/serve/totals.h"

namespace understudy {
namespace {

using hub::kNobody;
using hub::SessionNumber;

HttpResponse Text(int status, std::string text) {
  return {status, SharedText(std::move(text)), {}, "text/plain; charset=utf-8"};
}

// As under nohup.
bool IsIgnored(Signal signal) {
  struct sigaction current {};
  return sigaction(static_cast<int>(signal), nullptr, &current) == 0 &&
         current.sa_handler == SIG_IGN;
}

Settings SettingsFor(hub::StartSession start, Settings settings, bool has_strangers) {
  if (!start.shared) return settings;
  settings.shared = true;
  // What it prints or lists may be about any one of its clients.
  settings.private_output |= has_strangers;
  settings.remembers &= settings.share && !start.confined;
  settings.standby &= !start.confined;
  return settings;
}

}  // namespace

Gateway::Gateway(Loop& loop, LogSink& log, SessionLog& session_log, Commons::Server server,
                 ServePlan plan)
    : loop_(loop),
      log_(log),
      session_log_(session_log),
      plan_(std::move(plan)),
      settings_(server.settings),
      ids_(plan_.session_key),
      hub_({settings_, plan_.max_sessions, plan_.session_timeout, plan_.windows.has_value()}, ids_),
      code_(loop, server.reaper, server.secrets, plan_.build,
            {.tell_all =
                 [this](const NewCode::What& what) { Perform(hub_.OnNewCode(loop_.Now(), what)); },
             .tell =
                 [this](SessionNumber number, const NewCode::What& what) {
                   number == kNobody ? Perform(hub_.OnCodePrepared(loop_.Now(), what))
                                     : Post(number, what);
                 },
             .relay =
                 [&log, &session_log](std::string_view unmasked, std::string_view masked) {
                   log.Relay(unmasked);
                   session_log.OnCommandOutput(masked);
                 }}),
      commons_{
          loop,
          log,
          session_log,
          server,
          code_,
          plan_.make_recorder,
          std::bind_front(&Gateway::OnStep, this),
          [this](SessionNumber number, const SharedCatalog& tools) {
            Perform(hub_.OnSessionTools(loop_.Now(), number, tools));
          },
          [this](SessionNumber number) { Perform(hub_.OnSessionBroken(loop_.Now(), number)); }},
      upgrade_timer_(loop, [] {}),
      timer_(loop, [this] { Perform(hub_.OnTick(loop_.Now())); }),
      before_waiting_(loop, [this] { Flush(); }) {
  if (plan_.windows) {
    windows_.emplace(
        loop, *std::move(plan_.windows), settings_.max_frame,
        WindowServer::Handler{
            [this](ExchangeId window) { Perform(hub_.OnWindowOpened(loop_.Now(), window)); },
            [this](ExchangeId window, const Line& line) {
              code_.files().Report();
              Perform(hub_.OnWindowLine(loop_.Now(), window, line));
            },
            [this](ExchangeId window) { Perform(hub_.OnWindowClosed(loop_.Now(), window)); }});
  } else {
    http_.emplace(loop, std::move(plan_.listener.socket), settings_.max_frame,
                  settings_.max_retained, static_cast<HttpServer::Handler&>(*this));
  }
  Perform(hub_.OnTick(loop_.Now()));
  for (const Signal signal : {Signal::kTerminate, Signal::kInterrupt, Signal::kHangUp}) {
    if (signal == Signal::kHangUp && IsIgnored(signal)) continue;
    signals_.emplace_back(loop, static_cast<int>(signal),
                          [this, signal] { Perform(hub_.OnSignal(loop_.Now(), signal)); });
  }
}

// A balancer's probes come with no token, and under any Host.
Gateway::Admission Gateway::Admit(const ServedRequest& head, bool is_crowded) {
  if (head.path == "/healthz") return {Text(200, "ok")};
  if (head.path == "/readyz") {
    if (hub_.IsReady(loop_.Now())) return {Text(200, "ok")};
    return {Text(503, hub_.draining() ? "draining" : "the server cannot start")};
  }
  if (head.path != "/mcp" && head.path != "/mcp/" && head.path != "/metrics") {
    OnRefused(404, "The endpoint is /mcp");
    return {Text(404, "The endpoint is /mcp")};
  }
  Admission admission{.headers = plan_.gate.CorsHeaders(head)};
  std::optional<Denial> denial = is_crowded
                                     ? Denial{503, kBadTransport, "There are too many connections"}
                                     : plan_.gate.Refusal(head);
  if (!denial && IsPreflight(head)) {
    admission.answer = {204};
  } else if (!denial && head.path == "/metrics") {
    admission.answer = {
        200, SharedText(std::string(Trim(plan_.metrics()))), {}, "text/plain; version=0.0.4"};
  } else if (denial || (denial = FaultOfHead(head))) {
    OnRefused(denial->status, denial->message);
    admission.answer = Denied(*denial);
  }
  return admission;
}

void Gateway::OnRefused(int status, std::string_view why) {
  Perform(hub_.OnRefused(loop_.Now(), status, why));
}

void Gateway::OnRequest(ExchangeId exchange, ServedRequest request) {
  code_.files().Report();
  Perform(hub_.OnRequest(loop_.Now(), exchange, std::move(request)));
}

void Gateway::OnSlow(ExchangeId exchange, bool again) {
  Perform(hub_.OnSlow(loop_.Now(), exchange, again));
}

void Gateway::OnHangUp(ExchangeId exchange) { Perform(hub_.OnHangUp(loop_.Now(), exchange)); }

void Gateway::RequestRollover(event::RolloverRequested request) {
  code_.OnChanged();
  Perform(hub_.OnRolloverRequested(loop_.Now(), request));
}

void Gateway::RequestUpgrade() {
  if (http_)
    return Report(Occurrence::kUpgradeRejected,
                  "rejected the upgrade: serve is not moved in place; start a new one, and then "
                  "send this one SIGTERM");
  wants_upgrade_ = true;
  answer_upgrade_by_ = loop_.Now() + settings_.drain_timeout.value_or(kDefaultDrainTimeout);
  upgrade_timer_.Set(answer_upgrade_by_);
}

void Gateway::AdvanceUpgrade() {
  for (const auto& [number, session] : sessions_) {
    const std::optional<std::string> blocker = WhatAnEndWouldLose(session->supervisor().state());
    if (!blocker) continue;
    if (!IsDue(answer_upgrade_by_, loop_.Now())) return;
    answer_upgrade_by_.reset();
    return Report(Occurrence::kUpgradeDeferred, "deferred the upgrade: " + *blocker);
  }
  wants_upgrade_ = false;
  Report(Occurrence::kUpgraded, "making way for a hub of the new understudy");
  windows_.value().StopReading();
  Perform(hub_.OnSignal(loop_.Now(), Signal::kTerminate));
}

void Gateway::Report(Occurrence occurrence, const std::string& message) {
  const Event now{loop_.Now(), event::Tick{}};
  const std::vector<Action> line{action::Log{occurrence, std::nullopt, message}};
  log_.Log(message);
  session_log_.OnStep(now, line);
  if (observer_ != nullptr) observer_->OnStep(now, line);
}

void Gateway::OnStep(const ServedSession& session, const Event& event,
                     const std::vector<Action>& actions) {
  if (actions.empty()) return observer_->OnStep(event, actions);
  const auto is_outcome = [](const Action& action) { return Is<action::RolloverOutcome>(action); };
  if (std::ranges::none_of(actions, is_outcome)) {
    observer_->OnStep(event, actions);
  } else {
    std::vector<Action> others = actions;
    std::erase_if(others, is_outcome);
    observer_->OnStep(event, others);
  }
  for (const Action& action : actions) {
    const auto* log = std::get_if<action::Log>(&action);
    if (log != nullptr && log->occurrence == Occurrence::kRolloverRejected)
      code_.OnRejected(session.supervisor().Status().rejected_release());
  }
  if (Is<action::Exit>(actions.back())) ended_.push_back(session.number());
  Perform(hub_.OnSessionActed(loop_.Now(), session.number(), actions));
}

void Gateway::Post(SessionNumber session, NewCode::What what) {
  if (const auto found = sessions_.find(session); found != sessions_.end())
    found->second->supervisor().Post(std::move(what));
}

void Gateway::Perform(hub::Actions actions) {
  std::ranges::move(actions, std::back_inserter(to_perform_));
  if (std::exchange(performing_, true)) return;
  for (; !to_perform_.empty(); to_perform_.pop_front()) Perform(to_perform_.front());
  performing_ = false;
}

void Gateway::Perform(hub::Action& action) {
  Match(
      action, [&](hub::Post& post) { Post(post.session, std::move(post.what)); },
      [&](const hub::Respond& respond) { http_.value().Respond(respond.to, respond.response); },
      [&](const hub::SendEvent& send) {
        http_.value().SendEvent(send.to, send.id, send.line, send.headers);
      },
      [&](hub::EndStream end) { http_.value().EndStream(end.to); },
      [&](const hub::SendToWindow& send) { windows_.value().Send(send.to, send.line); },
      [&](hub::CloseWindow close) { windows_.value().Close(close.to); },
      [&](hub::StartSession start) {
        auto session = std::make_unique<ServedSession>(
            commons_, SettingsFor(start, settings_, http_.has_value()), start.session);
        sessions_.emplace(start.session, std::move(session)).first->second->Start(start.confined);
      },
      [&](hub::Build) { code_.RunBuild(kNobody); },
      [&](hub::VerifyRelease) { code_.ReadChannel(kNobody, /*is_new=*/false); },
      [&](const action::RolloverOutcome& outcome) {
        observer_->OnStep({loop_.Now(), event::Tick{}}, {outcome});
      },
      [&](const hub::Log& line) { Report(Occurrence::kWarning, line.message); },
      [&](hub::StopListening) { http_ ? http_->Drain() : windows_->StopListening(); },
      [&](hub::Finish finish) { finish_by_ = finish.latest; });
}

v1::Status Gateway::Status(bool with_vitals) const {
  v1::Status totals = counts_of_ended_;
  totals.set_product_version(std::string(kProductVersion));
  totals.set_uptime_seconds(std::chrono::duration<double>(loop_.Age()).count());
  totals.set_session(hub_.draining() ? v1::SESSION_PHASE_CLOSING : v1::SESSION_PHASE_LIVE);
  totals.set_service(hub_.failing() ? v1::SERVICE_PHASE_STOPPED : v1::SERVICE_PHASE_SERVING);
  totals.set_gave_up(hub_.failing());
  totals.set_rollover(v1::ROLLOVER_PHASE_NONE);
  for (const auto& [number, session] : sessions_) {
    v1::Status status = session->supervisor().Status();
    if (with_vitals) session->supervisor().AddVitals(status);
    AddCounts(status, totals);
    AddPresent(status, NumberOf(number), totals);
  }
  v1::Counters& counters = *totals.mutable_counters();
  counters.set_dropped_log_lines(log_.dropped_lines());
  for (const auto& [status, tally] : hub_.refusals().by_status()) {
    v1::Counters::Refusals& refusals = *counters.add_refusals();
    refusals.set_http_status(status);
    refusals.set_count(tally.count);
  }
  totals.set_listen_address(plan_.listener.address);
  totals.set_sessions(hub_.sessions() + hub_.windows());
  totals.set_client(windows_
                        ? Count(hub_.windows(), "window")
                        : Cat(Count(hub_.sessions(), "session"), " at ", plan_.listener.address));
  return totals;
}

void Gateway::Flush() {
  if (wants_upgrade_) AdvanceUpgrade();
  for (bool is_busy = true; is_busy;) {
    code_.Flush();
    is_busy = http_ ? http_->Flush() : windows_->Flush();
    is_busy = loop_.FlushParts() || is_busy;
    for (const SessionNumber number : std::exchange(ended_, {})) {
      code_.Forget(number);
      AddCounts(sessions_.at(number)->supervisor().Status(), counts_of_ended_);
      sessions_.erase(number);
    }
  }
  log_.Flush();
  timer_.Set(finish_by_ ? finish_by_ : hub_.deadline());
  const bool has_output = http_ ? http_->has_output() : windows_->has_output();
  if (finish_by_ && (!has_output || IsDue(finish_by_, loop_.Now()))) loop_.Stop();
}

}  // namespace understudy
