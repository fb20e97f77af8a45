#include "shells/trace/codec.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/json/scalars.h"

namespace understudy {
namespace {

using Recorded = v1::TraceEvent;
using What = Event::What;

// So that no arithmetic on a recorded time can overflow.
constexpr Duration kLongestSession = 100 * 365 * 24h;

Duration Bounded(int64_t microseconds) {
  return std::clamp(Duration(microseconds), Duration(), kLongestSession);
}

void EncodeRelease(const Release& release, v1::TraceRelease& out) {
  out.set_generation(release.generation);
  out.set_server(release.server);
  out.set_executable(release.executable);
  out.set_binary_sha256(release.binary_sha256);
  out.mutable_arguments()->Add(release.arguments.begin(), release.arguments.end());
  out.set_provenance(release.provenance);
  out.set_label(release.label);
  out.set_tree_sha256(release.tree_sha256);
  out.set_predecessor(release.predecessor);
  if (!release.epochs) return;
  out.mutable_readable_epochs()->Add(release.epochs->readable.begin(),
                                     release.epochs->readable.end());
  out.set_writable_epoch(release.epochs->writable);
}

Release DecodeRelease(const v1::TraceRelease& recorded) {
  Release release{recorded.generation(),
                  recorded.server(),
                  recorded.executable(),
                  recorded.binary_sha256(),
                  {recorded.arguments().begin(), recorded.arguments().end()},
                  std::nullopt,
                  recorded.provenance(),
                  recorded.predecessor(),
                  recorded.label(),
                  recorded.tree_sha256()};
  if (recorded.has_writable_epoch()) {
    release.epochs = Epochs{{recorded.readable_epochs().begin(), recorded.readable_epochs().end()},
                            recorded.writable_epoch()};
  }
  return release;
}

void EncodeOutcome(const action::RolloverOutcome& outcome, v1::TraceAction::Outcome& out) {
  using Verdict = action::RolloverOutcome::Verdict;
  out.set_ticket(NumberOf(outcome.ticket));
  out.set_verdict(
      outcome.verdict == Verdict::kActivated  ? v1::TraceAction::Outcome::VERDICT_ACTIVATED
      : outcome.verdict == Verdict::kRejected ? v1::TraceAction::Outcome::VERDICT_REJECTED
                                              : v1::TraceAction::Outcome::VERDICT_DEFERRED);
  out.set_generation(outcome.generation);
  out.set_detail(outcome.detail);
}

std::optional<Signal> DecodeSignal(int number) {
  for (const Signal signal : {Signal::kHangUp, Signal::kInterrupt, Signal::kTerminate}) {
    if (number == static_cast<int>(signal)) return signal;
  }
  return std::nullopt;
}

void EncodeFailure(const event::RequestFailed& failed, Recorded::Failure& out) {
  out.set_id(failed.id);
  out.set_fate(static_cast<int>(failed.fate));
  out.set_ends_session(failed.ends_session);
  out.set_why(failed.why);
  out.set_remedy(failed.remedy);
  out.set_needs_sign_in(failed.needs_sign_in);
  out.set_detail(failed.detail);
  out.set_retry_after_microseconds(failed.retry_after.count());
}

event::RequestFailed DecodeFailure(WorkerId worker, const Recorded::Failure& in) {
  using Fate = event::RequestFailed::Fate;
  return {worker,
          IsScalarToken(in.id()) ? in.id() : "",
          std::clamp(static_cast<Fate>(in.fate()), Fate::kUnreachable, Fate::kCut),
          in.ends_session(),
          in.why(),
          in.remedy(),
          in.detail(),
          Bounded(in.retry_after_microseconds()),
          in.needs_sign_in()};
}

void EncodeLine(const Line& line, Recorded::Line& out) {
  out.set_text(std::string(line.text.view()));
  out.set_oversize(Is<Oversize>(line.content));
}

Line DecodeLine(const Recorded::Line& line, Decoder& decoder) {
  return decoder.Decode(RawLine{ByteBuffer(line.text()), line.oversize()});
}

// Whoever has a session's id may be able to use the session. A link only compares such words.
std::string Digest(const std::string& word) {
  return word.empty() ? "" : Cat(static_cast<uint32_t>(std::hash<std::string>()(word)));
}

void EncodeRefusal(const link::Refused& refused, v1::TraceLinkInput::Refused& out) {
  out.set_status(refused.status);
  out.set_body(refused.body);
  out.set_retry_after_microseconds(refused.retry_after.count());
  out.set_took_microseconds(refused.took.count());
  out.set_has_challenge(refused.has_challenge);
  out.set_can_renew(refused.can_renew);
  out.set_sign_in(refused.sign_in);
  out.set_has_new_login(refused.has_new_login);
  if (!refused.redirection) return;
  v1::TraceLinkInput::Redirection& target = *out.mutable_redirection();
  target.set_origin(Digest(refused.redirection->origin));
  target.set_leaves_tls(refused.redirection->leaves_tls);
  target.set_enters_loopback(refused.redirection->enters_loopback);
  target.set_has_password(refused.redirection->has_password);
}

link::Refused DecodeRefusal(const v1::TraceLinkInput::Refused& in) {
  link::Refused refused{.status = in.status(),
                        .body = in.body(),
                        .retry_after = Bounded(in.retry_after_microseconds()),
                        .took = Bounded(in.took_microseconds()),
                        .has_challenge = in.has_challenge(),
                        .can_renew = in.can_renew(),
                        .sign_in = in.sign_in(),
                        .has_new_login = in.has_new_login()};
  const v1::TraceLinkInput::Redirection& target = in.redirection();
  if (in.has_redirection())
    refused.redirection = {target.origin(), target.leaves_tls(), target.enters_loopback(),
                           target.has_password()};
  return refused;
}

void EncodeEnd(const link::Ended& ended, v1::TraceLinkInput::Ended& out) {
  out.set_how(static_cast<int>(ended.how));
  out.set_why(ended.why);
  out.set_remedy(ended.remedy);
  if (ended.last_event_id) out.set_last_event_id(Digest(*ended.last_event_id));
  if (ended.retry) out.set_retry_microseconds(ended.retry->count());
}

link::Ended DecodeEnd(const v1::TraceLinkInput::Ended& in) {
  link::Ended ended{static_cast<link::Ended::How>(in.how()), in.why(), in.remedy()};
  if (in.has_last_event_id()) ended.last_event_id = in.last_event_id();
  if (in.has_retry_microseconds()) ended.retry = Bounded(in.retry_microseconds());
  return ended;
}

}  // namespace

v1::TraceStep StepEncoder::Encode(const Event& event, std::span<const Action> actions) {
  if (origins_.size() >= sweep_at_) {
    std::erase_if(origins_, [](const auto& entry) { return entry.second.owner.expired(); });
    sweep_at_ = 2 * origins_.size() + 64;
  }
  v1::TraceStep step;
  step.set_number(++step_);
  step.set_at_microseconds(event.at.time_since_epoch().count());
  EncodeEvent(event, *step.mutable_event());
  for (const Action& action : actions) EncodeAction(action, *step.add_actions());
  return step;
}

// The weak pointer keeps the owner's address from being reused for as long as it is a key.
void StepEncoder::Remember(const SharedText& text, uint32_t part) {
  if (text.owner()) origins_[text.owner().get()] = {text.owner(), step_, part};
}

void StepEncoder::StoreLine(const Line& line, Recorded::Line& out) {
  EncodeLine(line, out);
  Remember(line.text, 0);
  if (const auto* glued = std::get_if<Glued>(&line.content)) Remember(glued->response.text(), 1);
  if (const auto* batch = std::get_if<Batch>(&line.content)) {
    for (size_t i = 0; i < batch->members.size(); ++i) {
      if (const auto* frame = std::get_if<Frame>(&batch->members[i]))
        Remember(frame->text(), i + 1);
    }
  }
}

void StepEncoder::EncodeText(const SharedText& text, v1::TraceAction::Text& out) const {
  out.set_size(text.size());
  const auto origin = origins_.find(text.owner().get());
  if (origin == origins_.end()) return out.set_literal(std::string(text.view()));
  out.set_step(origin->second.step);
  out.set_part(origin->second.part);
}

void StepEncoder::EncodeEvent(const Event& event, Recorded& out) {
  out.set_worker(NumberOf(WorkerOf(event.what).value_or(WorkerId{})));
  Match(
      event.what, [&](event::Started) { out.mutable_started(); },
      [&](event::Tick) { out.mutable_tick(); },
      [&](const event::ClientLine& input) { StoreLine(input.line, *out.mutable_client_line()); },
      [&](event::ClientInputEnded) { out.mutable_client_input_ended(); },
      [&](event::ClientBackpressure pressure) { out.set_client_backpressure(pressure.blocked); },
      [&](const event::ShutdownRequested& request) {
        out.set_shutdown_requested(request.cause);
        if (request.signal) out.set_signal(static_cast<int>(*request.signal));
      },
      [&](event::WorkerSpawned spawned) { out.set_worker_spawned(spawned.pid); },
      [&](const event::SpawnFailed& failed) { out.set_spawn_failed(failed.reason); },
      [&](const event::WorkerLine& output) { StoreLine(output.line, *out.mutable_worker_line()); },
      [&](const event::WorkerStderr& output) {
        out.set_worker_stderr(std::string(output.lines.view()));
        Remember(output.lines, 0);
      },
      [&](event::WorkerBacklog backlog) { out.set_worker_backlog(backlog.unwritten.value); },
      [&](event::WorkerObserved observed) {
        out.mutable_worker_observed()->set_wrote_file(observed.wrote_file);
        out.mutable_worker_observed()->set_unread(observed.unread.value);
        out.mutable_worker_observed()->set_tree_ended(observed.tree_ended);
      },
      [&](event::WorkerInputBroken) { out.mutable_worker_input_broken(); },
      [&](event::WorkerOutputEnded) { out.mutable_worker_output_ended(); },
      [&](event::WorkerExited exit) {
        out.mutable_worker_exited()->set_code(exit.code);
        out.mutable_worker_exited()->set_signal(exit.signal);
        out.mutable_worker_exited()->set_left_children(exit.left_children);
      },
      [&](const event::WorkerGone& gone) {
        out.mutable_worker_gone();
        if (gone.unread) out.mutable_worker_gone()->set_unread(gone.unread->value);
      },
      [&](const event::FileChanged& change) {
        out.mutable_file_changed()->set_path(change.path);
        out.mutable_file_changed()->set_still_open(change.still_open);
      },
      [&](const event::BuildFinished& build) {
        out.mutable_build_finished()->set_output(build.output);
        if (build.failure) out.mutable_build_finished()->set_failure(*build.failure);
      },
      [&](const event::RequestFailed& failed) {
        EncodeFailure(failed, *out.mutable_request_failed());
      },
      [&](event::SessionResumed) { out.mutable_session_resumed(); },
      [&](event::SignedIn) { out.mutable_signed_in(); },
      [&](event::UpgradeRequested) { out.mutable_upgrade_requested(); },
      [&](const event::UpgradeFailed& failed) { out.set_upgrade_failed(failed.reason); },
      [&](const event::HandedOver& handed) { out.set_handed_over(handed.version); },
      [&](event::TurnGranted) { out.mutable_turn_granted(); },
      [&](event::RivalWrote rival) { out.set_rival_wrote(rival.is_news); },
      [&](event::DiskWritesCounted counted) { out.set_disk_writes_counted(counted.written.value); },
      [&](event::ParentEnded) { out.mutable_parent_ended(); },
      [&](event::WorkerMeasured measured) { out.set_worker_measured(measured.memory.value); },
      [&](const event::OnStopFinished& finished) {
        out.mutable_on_stop_finished();
        if (finished.failure) out.mutable_on_stop_finished()->set_failure(*finished.failure);
      },
      [&](event::ChannelChanged) { out.mutable_channel_changed(); },
      [&](const event::ChannelRead& read) {
        Match(
            read.release,
            [&](const Release& release) { EncodeRelease(release, *out.mutable_channel_read()); },
            [&](const std::string& refusal) { out.set_channel_refused(refusal); });
      },
      [&](const event::SnapshotLoaded& loaded) {
        out.mutable_snapshot_loaded()->mutable_line()->set_text(
            std::string(loaded.line.text.view()));
        out.mutable_snapshot_loaded()->set_age_microseconds(loaded.age.count());
      },
      [&](event::RolloverRequested request) {
        out.mutable_rollover_requested()->set_ticket(NumberOf(request.ticket));
        out.mutable_rollover_requested()->set_force(request.force);
      });
}

void StepEncoder::EncodeAction(const Action& action, v1::TraceAction& out) const {
  out.set_worker(NumberOf(WorkerOf(action).value_or(WorkerId{})));
  Match(
      action,
      [&](const action::SendToClient& send) {
        EncodeText(send.line, *out.mutable_send_to_client());
      },
      [&](const action::SendToWorker& send) {
        EncodeText(send.line, *out.mutable_send_to_worker());
      },
      [&](const action::StartWorker& start) {
        out.mutable_start_worker()->set_trial(start.trial);
        if (start.release)
          EncodeRelease(*start.release, *out.mutable_start_worker()->mutable_release());
      },
      [&](action::CloseWorkerInput) { out.mutable_close_worker_input(); },
      [&](action::SignalWorker signal) {
        if (signal.signal == Signal::kKill) {
          out.mutable_kill_worker();
        } else if (signal.signal == Signal::kTerminate) {
          out.mutable_terminate_worker();
        } else {
          out.set_signal_worker(static_cast<int>(signal.signal));
        }
      },
      [&](action::AbandonWorker) { out.mutable_abandon_worker(); },
      [&](action::PauseWorker pause) { out.set_pause_worker(pause.paused); },
      [&](action::ObserveWorker observe) { out.set_observe_worker(observe.observed); },
      [&](const action::RelayOutput& relay) {
        EncodeText(relay.lines, *out.mutable_relay_output());
      },
      [&](const action::Log& line) {
        out.mutable_log()->set_occurrence(static_cast<int>(line.occurrence));
        out.mutable_log()->set_message(line.message);
      },
      [&](action::MeasureWorker) { out.mutable_measure_worker(); },
      [&](action::CountDiskWrites) { out.mutable_count_disk_writes(); },
      [&](action::WantTurn turn) { out.set_want_turn(turn.wanted); },
      [&](action::RunOnStop) { out.mutable_run_on_stop(); },
      [&](action::KillOnStop) { out.mutable_kill_on_stop(); },
      [&](action::RunBuild) { out.mutable_run_build(); },
      [&](action::ReadChannel) { out.mutable_read_channel(); },
      [&](action::SignalBuild signal) { out.set_signal_build(static_cast<int>(signal.signal)); },
      [&](const action::LoadSnapshot& load) { out.set_load_snapshot(load.key); },
      [&](const action::SaveSnapshot& save) {
        out.mutable_save_snapshot()->set_key(save.key);
        EncodeText(save.line, *out.mutable_save_snapshot()->mutable_line());
      },
      [&](const action::RolloverOutcome& outcome) {
        EncodeOutcome(outcome, *out.mutable_rollover_outcome());
      },
      [&](action::Exit exit) { out.set_exit(exit.status); });
}

std::optional<Event> EventDecoder::Decode(const v1::TraceStep& step) {
  const Recorded& in = step.event();
  const WorkerId worker{in.worker()};
  const Duration since_start(step.at_microseconds());
  if (since_start < 0s || since_start > kLongestSession) return std::nullopt;
  const auto at = [&](What what) { return Event{Instant(since_start), std::move(what)}; };
  switch (in.what_case()) {
    case Recorded::kStarted:
      return at(event::Started{});
    case Recorded::kTick:
      return at(event::Tick{});
    case Recorded::kClientLine:
      return at(event::ClientLine{DecodeLine(in.client_line(), client_)});
    case Recorded::kClientInputEnded:
      return at(event::ClientInputEnded{});
    case Recorded::kClientBackpressure:
      return at(event::ClientBackpressure{in.client_backpressure()});
    case Recorded::kShutdownRequested:
      return at(event::ShutdownRequested{in.shutdown_requested(), DecodeSignal(in.signal())});
    case Recorded::kWorkerSpawned:
      return at(event::WorkerSpawned{worker, in.worker_spawned()});
    case Recorded::kSpawnFailed:
      return at(event::SpawnFailed{worker, in.spawn_failed()});
    case Recorded::kWorkerLine:
      return at(event::WorkerLine{worker, DecodeLine(in.worker_line(), worker_)});
    case Recorded::kWorkerStderr:
      return at(event::WorkerStderr{worker, SharedText(in.worker_stderr())});
    case Recorded::kWorkerBacklog:
      return at(event::WorkerBacklog{worker, {in.worker_backlog()}});
    case Recorded::kWorkerObserved:
      return at(event::WorkerObserved{worker,
                                      in.worker_observed().wrote_file(),
                                      {in.worker_observed().unread()},
                                      in.worker_observed().tree_ended()});
    case Recorded::kWorkerInputBroken:
      return at(event::WorkerInputBroken{worker});
    case Recorded::kWorkerOutputEnded:
      return at(event::WorkerOutputEnded{worker});
    case Recorded::kWorkerExited:
      return at(event::WorkerExited{worker, in.worker_exited().code(), in.worker_exited().signal(),
                                    in.worker_exited().left_children()});
    case Recorded::kWorkerGone:
      if (!in.worker_gone().has_unread()) return at(event::WorkerGone{worker, std::nullopt});
      return at(event::WorkerGone{worker, ByteCount{in.worker_gone().unread()}});
    case Recorded::kFileChanged:
      return at(event::FileChanged{in.file_changed().path(), in.file_changed().still_open()});
    case Recorded::kBuildFinished:
      if (!in.build_finished().has_failure())
        return at(event::BuildFinished{std::nullopt, in.build_finished().output()});
      return at(event::BuildFinished{in.build_finished().failure(), in.build_finished().output()});
    case Recorded::kChannelChanged:
      return at(event::ChannelChanged{});
    case Recorded::kChannelRead:
      return at(event::ChannelRead{DecodeRelease(in.channel_read())});
    case Recorded::kChannelRefused:
      return at(event::ChannelRead{in.channel_refused()});
    case Recorded::kSnapshotLoaded:
      return at(event::SnapshotLoaded{DecodeLine(in.snapshot_loaded().line(), worker_),
                                      Duration(in.snapshot_loaded().age_microseconds())});
    case Recorded::kRolloverRequested:
      return at(event::RolloverRequested{Ticket{in.rollover_requested().ticket()},
                                         in.rollover_requested().force()});
    case Recorded::kRequestFailed:
      return at(DecodeFailure(worker, in.request_failed()));
    case Recorded::kUpgradeRequested:
      return at(event::UpgradeRequested{});
    case Recorded::kUpgradeFailed:
      return at(event::UpgradeFailed{in.upgrade_failed()});
    case Recorded::kHandedOver:
      return at(event::HandedOver{in.handed_over()});
    case Recorded::kSignedIn:
      return at(event::SignedIn{});
    case Recorded::kSessionResumed:
      return at(event::SessionResumed{});
    case Recorded::kTurnGranted:
      return at(event::TurnGranted{});
    case Recorded::kRivalWrote:
      return at(event::RivalWrote{in.rival_wrote()});
    case Recorded::kDiskWritesCounted:
      return at(event::DiskWritesCounted{worker, {in.disk_writes_counted()}});
    case Recorded::kParentEnded:
      return at(event::ParentEnded{});
    case Recorded::kWorkerMeasured:
      return at(event::WorkerMeasured{worker, {in.worker_measured()}});
    case Recorded::kOnStopFinished:
      if (!in.on_stop_finished().has_failure())
        return at(event::OnStopFinished{worker, std::nullopt});
      return at(event::OnStopFinished{worker, in.on_stop_finished().failure()});
    case Recorded::WHAT_NOT_SET:
      break;
  }
  return std::nullopt;
}

v1::TraceLinkInput EncodeLinkInput(WorkerId worker, const link::Input& input, const Event& event) {
  v1::TraceLinkInput out;
  out.set_worker(NumberOf(worker));
  out.set_at_microseconds(input.at.time_since_epoch().count());
  out.set_exchange(NumberOf(input.exchange));
  Match(
      input.what, [&](link::Tick) { out.mutable_tick(); },
      [&](const link::Opened& opened) {
        out.mutable_opened()->set_is_stream(opened.is_stream);
        out.mutable_opened()->set_session_id(Digest(opened.session_id));
      },
      [&](const link::Received& received) {
        const auto* passed = std::get_if<event::WorkerLine>(&event.what);
        if (passed != nullptr && passed->line.text.owner() == received.line.text.owner()) {
          out.mutable_received_as_event();
        } else {
          EncodeLine(received.line, *out.mutable_received());
        }
      },
      [&](const link::Refused& refused) { EncodeRefusal(refused, *out.mutable_refused()); },
      [&](const link::Ended& ended) { EncodeEnd(ended, *out.mutable_ended()); });
  return out;
}

link::Input DecodeLinkInput(const v1::TraceLinkInput& recorded, const Event& event,
                            Decoder& decoder) {
  link::Input input{Instant(Bounded(recorded.at_microseconds())), ExchangeId{recorded.exchange()},
                    link::Tick{}};
  const auto* passed = std::get_if<event::WorkerLine>(&event.what);
  if (recorded.has_opened())
    input.what = link::Opened{recorded.opened().is_stream(), recorded.opened().session_id()};
  if (recorded.has_received())
    input.what = link::Received{DecodeLine(recorded.received(), decoder)};
  if (recorded.has_received_as_event() && passed != nullptr)
    input.what = link::Received{passed->line};
  if (recorded.has_refused()) input.what = DecodeRefusal(recorded.refused());
  if (recorded.has_ended()) input.what = DecodeEnd(recorded.ended());
  return input;
}

}  // namespace understudy
