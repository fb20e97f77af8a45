#include "shells/testing/scenario/action_printer.h"

#include <string_view>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "shells/testing/scenario/macros.h"
#include "shells/testing/scenario/shorthand.h"

namespace understudy::scenario {
namespace {

std::string SpellFailure(JsonView id, JsonView facts, std::string_view form, JsonView text) {
  return Cat("failure ", SpellId(id), " ", facts["outcome"].String(), " ", facts["reason"].String(),
             " (", form, ")\n    ", Printable(text.String()));
}

std::string SpellForClient(std::string_view line) {
  const JsonView frame(line);
  const JsonView error = frame["error"];
  const JsonView result = frame["result"];
  if (error["data"]["outcome"]) {
    return SpellFailure(frame["id"], error["data"], Cat("error ", error["code"].text()),
                        error["message"]);
  }
  const JsonView facts = result["_meta"]["understudy/failure"];
  if (!facts || !result["isError"].is_true()) return SpellFrame(line);
  const JsonView type = result["resultType"];
  return SpellFailure(frame["id"], facts, type ? Cat("isError, ", type.String()) : "isError",
                      result.At("/content/0/text"));
}

std::string_view VerbFor(Signal signal) {
  switch (signal) {
    case Signal::kHangUp:
      return "hang-up";
    case Signal::kInterrupt:
      return "interrupt";
    case Signal::kKill:
      return "kill";
    case Signal::kTerminate:
      return "terminate";
  }
  return {};
}

std::string_view NameOf(action::RolloverOutcome::Verdict verdict) {
  switch (verdict) {
    case action::RolloverOutcome::Verdict::kActivated:
      return "activated";
    case action::RolloverOutcome::Verdict::kRejected:
      return "rejected";
    case action::RolloverOutcome::Verdict::kDeferred:
      return "deferred";
  }
  return {};
}

}  // namespace

std::string SpellAction(const Action& action) {
  return FoldMacros(Match(
      action,
      [](const action::SendToClient& send) {
        return Cat("to-client ", SpellForClient(send.line.view()));
      },
      [](const action::SendToWorker& send) {
        return Cat("to-worker ", NumberOf(send.worker), " ", SpellFrame(send.line.view()));
      },
      [](const action::StartWorker& start) {
        return Cat("start ", NumberOf(start.worker),
                   start.release ? Cat(" release=", start.release->generation) : "",
                   start.trial ? " as a trial" : "");
      },
      [](action::CloseWorkerInput close) { return Cat("close-stdin ", NumberOf(close.worker)); },
      [](action::SignalWorker signal) {
        return Cat(VerbFor(signal.signal), " ", NumberOf(signal.worker));
      },
      [](action::AbandonWorker abandon) { return Cat("abandon ", NumberOf(abandon.worker)); },
      [](action::PauseWorker pause) {
        return Cat(pause.paused ? "pause " : "resume ", NumberOf(pause.worker));
      },
      [](action::ObserveWorker observe) {
        return Cat(observe.observed ? "observe " : "stop observing ", NumberOf(observe.worker));
      },
      [](const action::RelayOutput& relay) {
        return Cat("to-stderr ", NumberOf(relay.worker), " [", Printable(Trim(relay.lines.view())),
                   "]");
      },
      [](const action::Log& log) { return Cat("log: ", Printable(log.message)); },
      [](action::CountDiskWrites count) { return Cat("count-writes ", NumberOf(count.worker)); },
      [](action::WantTurn turn) { return Cat(turn.wanted ? "ask-turn" : "end-turn"); },
      [](action::MeasureWorker measure) { return Cat("measure ", NumberOf(measure.worker)); },
      [](action::RunOnStop run) { return Cat("on-stop ", NumberOf(run.worker)); },
      [](action::KillOnStop kill) { return Cat("kill on-stop ", NumberOf(kill.worker)); },
      [](action::RunBuild) { return Cat("build"); },
      [](action::ReadChannel) { return Cat("read-channel"); },
      [](action::SignalBuild signal) { return Cat(VerbFor(signal.signal), " the build"); },
      [](const action::LoadSnapshot& load) { return Cat("load-snapshot ", load.key); },
      [](const action::SaveSnapshot& save) {
        std::string text = Cat(save.line.size() == 0 ? "remove" : "save", "-snapshot ", save.key);
        for (const JsonView answer : JsonView(save.line.view()).Elements())
          text += Cat("\n    ", SpellFrame(answer.text()));
        return text;
      },
      [](const action::RolloverOutcome& outcome) {
        return Cat("to-operator ", NumberOf(outcome.ticket), " ", NameOf(outcome.verdict),
                   outcome.detail.empty() ? "" : ": ", outcome.detail);
      },
      [](action::Exit exit) { return Cat("exit ", exit.status); }));
}

}  // namespace understudy::scenario
