#include "shells/trace/replay.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/laws/law_checker.h"
#include "core/link/link.h"
#include "core/step.h"
#include "shells/trace/show.h"

namespace understudy {
namespace {

using Actions = google::protobuf::RepeatedPtrField<v1::TraceAction>;
using Report = std::optional<std::string>;

constexpr size_t kLongestShownFrame = 600;

// Without the words that are only for people.
std::string Essence(v1::TraceAction action) {
  if (action.has_log()) action.mutable_log()->clear_message();
  if (action.has_rollover_outcome()) action.mutable_rollover_outcome()->clear_detail();
  return action.SerializeAsString();
}

std::string Essence(v1::TraceEvent event) {
  if (event.has_worker_stderr()) event.set_worker_stderr("");
  if (event.has_request_failed()) {
    event.mutable_request_failed()->clear_why();
    event.mutable_request_failed()->clear_remedy();
    event.mutable_request_failed()->clear_detail();
  }
  return event.SerializeAsString();
}

bool AreSame(const v1::TraceAction& one, const v1::TraceAction& other) {
  return Essence(one) == Essence(other);
}

const v1::TraceAction::Text& TextOf(const v1::TraceAction& action) {
  return action.has_send_to_client() ? action.send_to_client() : action.send_to_worker();
}

// A long frame is shown from a little before the first byte in which `other` differs.
std::string Excerpt(const v1::TraceAction::Text& text, std::string_view other) {
  if (text.step() != 0) return Cat("(as it came in step ", text.step(), ")");
  const std::string_view bytes = text.literal();
  const size_t same =
      std::mismatch(bytes.begin(), bytes.end(), other.begin(), other.end()).first - bytes.begin();
  const size_t from = same - std::min(same, kLongestShownFrame / 2);
  return Cat(from > 0 ? "..." : "", Printable(Abridge(bytes.substr(from), kLongestShownFrame)));
}

// The bytes of an action that differs are shown too, since its summary may not.
std::string List(std::string_view title, const Actions& actions, const Actions& others,
                 Summarizer& summarizer) {
  std::string text = Cat(title, actions.empty() ? ": none\n" : ":\n");
  for (int i = 0; i < actions.size(); ++i) {
    const v1::TraceAction& action = actions[i];
    const v1::TraceAction& other =
        i < others.size() ? others[i] : v1::TraceAction::default_instance();
    const bool differs = !AreSame(action, other);
    text += Cat(differs ? "  ! " : "    ", Describe(summarizer.Summarize(action)), "\n");
    if (differs && (action.has_send_to_client() || action.has_send_to_worker()))
      text += Cat("      ", Excerpt(TextOf(action), TextOf(other).literal()), "\n");
  }
  return text;
}

std::string Explain(std::string_view problem, const TraceReader::Step& step,
                    const Actions& actual) {
  Summarizer summarizer;
  const StepSummary summary = summarizer.Summarize(step);
  const Actions& expected = step.recorded.actions();
  return Cat("step ", summary.number, " ", Printable(problem), "\nevent: ", Describe(summary.event),
             "\n", List("expected actions", expected, actual, summarizer),
             List("actual actions", actual, expected, summarizer));
}

// Runs the links of remote workers again, and compares what they tell the engine.
class LinkReplay {
 public:
  // Before the step. Returns what the link says in place of the recorded event, if that differs.
  std::optional<std::string> Check(const TraceReader::Step& step) {
    for (const v1::TraceLinkInput& input : step.recorded.link_inputs()) {
      if (const auto link = links_.find(WorkerId{input.worker()}); link != links_.end())
        link->second.Receive(DecodeLinkInput(input, step.event, decoder_));
    }
    if (Is<event::HandedOver>(step.event.what)) {
      for (auto& [id, each] : links_) each = link::Link(id, each.remains());
    }
    const auto link = links_.find(WorkerId{step.recorded.event().worker()});
    if (link == links_.end() || Is<event::WorkerSpawned>(step.event.what)) return std::nullopt;
    link->second.TakeOrders();
    const std::optional<Event::What> said = link->second.TakeEvent();
    if (link->second.gone()) links_.erase(link);
    if (!said) return "nothing";
    const Event event{step.event.at, *said};
    const v1::TraceStep actual = StepEncoder().Encode(event, {});
    if (Essence(actual.event()) == Essence(step.recorded.event())) return std::nullopt;
    return Describe(Summarizer().Summarize(TraceReader::Step{actual, event}).event);
  }

  void Perform(const Action& action) {
    if (const auto* start = std::get_if<action::StartWorker>(&action))
      links_.try_emplace(start->worker, start->worker);
    const auto link = links_.find(WorkerOf(action).value_or(WorkerId{}));
    if (link != links_.end()) link->second.Perform(action);
  }

 private:
  std::map<WorkerId, link::Link> links_;
  Decoder decoder_{Decoder::Source::kWorker};
};

}  // namespace

absl::StatusOr<Report> Replay(TraceReader& trace) {
  State state(trace.settings());
  laws::LawChecker laws(trace.settings());
  StepEncoder encoder;
  LinkReplay links;
  while (true) {
    const absl::StatusOr<std::optional<TraceReader::Step>> next = trace.Next();
    if (!next.ok()) return next.status();
    if (!*next) return Report();
    const TraceReader::Step& step = **next;
    if (const std::optional<std::string> said = links.Check(step))
      return Report(
          Explain(Cat("differs from the recording: the link now reports ", *said), step, {}));

    std::vector<Action> actions;
    try {
      Transition transition = Step(std::move(state), step.event);
      state = std::move(transition.state);
      actions = std::move(transition.actions);
    } catch (const std::logic_error& error) {
      return Report(Explain(Cat("fails one of the core's own checks: ", error.what()), step, {}));
    }
    if (trace.header().has_link_inputs()) {
      for (const Action& action : actions) links.Perform(action);
    }
    const v1::TraceStep actual = encoder.Encode(step.event, actions);
    const Actions& expected = step.recorded.actions();
    if (!std::equal(expected.begin(), expected.end(), actual.actions().begin(),
                    actual.actions().end(), AreSame)) {
      return Report(Explain("differs from the recording", step, actual.actions()));
    }
    const std::vector<laws::Violation> violations =
        laws.Check(step.event, actions, state.deadline());
    if (!violations.empty())
      return Report(
          Explain(Cat("breaks a law: ", laws::Describe(violations[0])), step, actual.actions()));
  }
}

}  // namespace understudy
