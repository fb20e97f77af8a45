#include "shells/trace/summary.h"

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/laws/messages.h"

namespace understudy {
namespace {

constexpr size_t kRemembered = 16'384;
constexpr size_t kLongestText = 300;

std::string FailureOf(const Frame& frame) {
  const std::optional<laws::Failure> ours = laws::FailureIn(frame);
  if (ours && (ours->outcome == "unknown" || ours->outcome == "not_started"))
    return Abridge(Cat(ours->outcome, "/", ours->reason), 40);
  if (frame->kind == FrameKind::kError)
    return Cat("error ",
               frame->body["code"].is_number() ? Abridge(frame->body["code"].text(), 20) : "?");
  return frame->is_error.is_true() ? "isError" : "";
}

FrameSummary SummaryOf(const Frame& frame) {
  const JsonView id =
      frame->method == Method::kCancelled ? frame->body["requestId"] : frame->id_text;
  return {frame->kind, Abridge(id.text(), kLongestText), LabelOf(frame),
          frame.is_response() ? FailureOf(frame) : "", frame.size().value};
}

// Calls `visit(part, frame)` for each frame in `line`, and returns what else there is to say of it.
template <typename Visit>
std::string VisitFrames(const Line& line, const Visit& visit) {
  const auto visit_members = [&](const Batch& batch) {
    for (size_t i = 0; i < batch.members.size(); ++i) {
      if (const auto* frame = std::get_if<Frame>(&batch.members[i])) visit(i + 1, *frame);
    }
  };
  return Match(
      line.content,
      [&](const Frame& frame) {
        visit(0, frame);
        return "";
      },
      [&](const Batch& batch) {
        visit_members(batch);
        return "in a batch";
      },
      [&](const Glued& glued) {
        visit(1, glued.response);
        return "after noise";
      },
      [&](const Oversize& oversize) {
        Match(
            oversize.outline, [&](const Frame& frame) { visit(0, frame); }, visit_members,
            [](std::monostate) {});
        return "too large";
      },
      [](const Malformed&) { return "not a frame"; }, [](const Fragment&) { return "not whole"; },
      [](Blank) { return "blank"; });
}

std::string DetailOf(const v1::TraceEvent& event) {
  using Recorded = v1::TraceEvent;
  switch (event.what_case()) {
    case Recorded::kClientBackpressure:
      return event.client_backpressure() ? "blocked" : "reading again";
    case Recorded::kShutdownRequested:
      return event.shutdown_requested();
    case Recorded::kWorkerSpawned:
      return Cat("pid ", event.worker_spawned());
    case Recorded::kSpawnFailed:
      return event.spawn_failed();
    case Recorded::kWorkerStderr:
      return Count(event.worker_stderr().size(), "byte");
    case Recorded::kWorkerBacklog:
      return Count(event.worker_backlog(), "byte");
    case Recorded::kWorkerObserved:
      return Cat(event.worker_observed().wrote_file() ? "may have written a file, " : "",
                 Count(event.worker_observed().unread(), "byte"), " unread",
                 event.worker_observed().tree_ended() ? ", its children have ended" : "");
    case Recorded::kWorkerExited:
      return Cat(event.worker_exited().signal() != 0
                     ? Cat("signal ", event.worker_exited().signal())
                     : Cat("status ", event.worker_exited().code()),
                 event.worker_exited().left_children() ? ", leaving children" : "");
    case Recorded::kWorkerGone:
      return Count(event.worker_gone().unread(), "byte") + " unread";
    case Recorded::kFileChanged:
      return event.file_changed().path();
    case Recorded::kBuildFinished:
      return event.build_finished().has_failure() ? event.build_finished().failure() : "succeeded";
    case Recorded::kDiskWritesCounted:
      return Count(event.disk_writes_counted(), "byte");
    case Recorded::kWorkerMeasured:
      return Count(event.worker_measured(), "byte");
    case Recorded::kOnStopFinished:
      return event.on_stop_finished().has_failure() ? event.on_stop_finished().failure()
                                                    : "succeeded";
    case Recorded::kRequestFailed:
      return Cat(event.request_failed().id(), " ", event.request_failed().why());
    case Recorded::kChannelRead:
      return event.channel_read().generation();
    case Recorded::kUpgradeFailed:
      return event.upgrade_failed();
    case Recorded::kHandedOver:
      return event.handed_over();
    case Recorded::kChannelRefused:
      return event.channel_refused();
    case Recorded::kSnapshotLoaded:
      return Count(event.snapshot_loaded().line().text().size(), "byte");
    case Recorded::kRolloverRequested:
      return event.rollover_requested().force() ? "forced" : "";
    case Recorded::kStarted:
    case Recorded::kTick:
    case Recorded::kClientLine:
    case Recorded::kClientInputEnded:
    case Recorded::kWorkerLine:
    case Recorded::kWorkerInputBroken:
    case Recorded::kWorkerOutputEnded:
    case Recorded::kChannelChanged:
    case Recorded::kParentEnded:
    case Recorded::kSessionResumed:
    case Recorded::kTurnGranted:
    case Recorded::kRivalWrote:
    case Recorded::kSignedIn:
    case Recorded::kUpgradeRequested:
    case Recorded::WHAT_NOT_SET:
      break;
  }
  return {};
}

template <typename Message>
std::string KindOf(const Message& message) {
  const auto* field = Message::descriptor()->FindFieldByNumber(message.what_case());
  return field == nullptr ? "unknown" : field->name();
}

}  // namespace

std::string_view NameOf(FrameKind kind) {
  switch (kind) {
    case FrameKind::kRequest:
      return "request";
    case FrameKind::kNotification:
      return "notification";
    case FrameKind::kResult:
      return "result";
    case FrameKind::kError:
      return "error";
  }
  return "unknown";
}

StepSummary Summarizer::Summarize(const TraceReader::Step& step) {
  const v1::TraceEvent& event = step.recorded.event();
  StepSummary summary{step.recorded.number(),
                      step.event.at,
                      {KindOf(event), event.worker(), {}, Abridge(DetailOf(event), kLongestText)},
                      {}};
  for (const v1::TraceLinkInput& input : step.recorded.link_inputs()) {
    const std::string fault =
        input.has_refused() ? Cat("HTTP ", input.refused().status()) : input.ended().why();
    if (!fault.empty())
      summary.http_faults.push_back(
          {"http_fault", input.worker(), {}, Abridge(fault, kLongestText)});
  }
  if (const auto* input = std::get_if<event::ClientLine>(&step.event.what))
    Remember(summary.number, input->line, summary.event);
  if (const auto* output = std::get_if<event::WorkerLine>(&step.event.what))
    Remember(summary.number, output->line, summary.event);
  for (const v1::TraceAction& action : step.recorded.actions())
    summary.actions.push_back(Summarize(action));
  return summary;
}

Happening Summarizer::Summarize(const v1::TraceAction& action) {
  Happening happening{KindOf(action), action.worker()};
  if (action.has_send_to_client()) happening.frames = Summarize(action.send_to_client());
  if (action.has_send_to_worker()) happening.frames = Summarize(action.send_to_worker());
  if (action.has_pause_worker()) happening.detail = action.pause_worker() ? "paused" : "resumed";
  if (action.has_observe_worker()) happening.detail = action.observe_worker() ? "on" : "off";
  if (action.has_signal_worker()) happening.detail = Cat("signal ", action.signal_worker());
  if (action.has_signal_build()) happening.detail = Cat("signal ", action.signal_build());
  if (action.has_exit()) happening.detail = Cat("status ", action.exit());
  if (action.has_rollover_outcome())
    happening.detail = v1::TraceAction::Outcome::Verdict_Name(action.rollover_outcome().verdict());
  if (action.has_log()) {
    happening.occurrence = static_cast<Occurrence>(action.log().occurrence());
    happening.detail = Abridge(action.log().message(), kLongestText);
  }
  return happening;
}

std::vector<FrameSummary> Summarizer::Summarize(const v1::TraceAction::Text& text) {
  std::vector<FrameSummary> frames;
  if (text.step() == 0) {
    VisitFrames(decoder_.Decode(text.literal()),
                [&](size_t, const Frame& frame) { frames.push_back(SummaryOf(frame)); });
  } else if (const auto known = recent_.find({text.step(), text.part()}); known != recent_.end()) {
    frames.push_back(known->second);
  } else {
    frames.push_back(
        {FrameKind::kRequest, {}, Cat("(from step ", text.step(), ")"), {}, text.size()});
  }
  return frames;
}

void Summarizer::Remember(uint64_t step, const Line& line, Happening& event) {
  while (recent_.size() > kRemembered) recent_.erase(recent_.begin());
  event.detail = VisitFrames(line, [&](size_t part, const Frame& frame) {
    recent_.emplace(Place(step, part), event.frames.emplace_back(SummaryOf(frame)));
  });
}

}  // namespace understudy
