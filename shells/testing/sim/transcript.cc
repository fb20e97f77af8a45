#include "shells/testing/sim/transcript.h"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/step.h"
#include "shells/testing/scenario/action_printer.h"
#include "shells/testing/sim/shrink.h"
#include "shells/testing/sim/verdicts.h"
#include "shells/trace/codec.h"
#include "shells/trace/show.h"
#include "shells/trace/summary.h"
#include "shells/trace/writer.h"

namespace understudy::sim {
namespace {

constexpr size_t kLongestLine = 220;
constexpr size_t kStepsShownOnFailure = 40;

// A trace's summary leaves out what a frame holds.
std::string Show(const Event& event) {
  const Line* line = nullptr;
  if (const auto* input = std::get_if<event::ClientLine>(&event.what)) line = &input->line;
  if (const auto* output = std::get_if<event::WorkerLine>(&event.what)) line = &output->line;
  return Describe(Summarizer().Summarize({StepEncoder().Encode(event, {}), event}).event) +
         (line != nullptr ? "  " + Printable(Abridge(line->text.view(), kLongestLine)) : "");
}

// Returns a sentence that says where the trace is.
std::string SaveTrace(uint64_t seed, const Settings& settings, std::span<const Event> events) {
  // Bazel keeps only what a test writes to this folder.
  const char* const test_outputs = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR");
  const std::string path =
      Cat(test_outputs != nullptr ? test_outputs : "/tmp", "/seed-", seed, "-", getpid(), ".trace");
  const absl::Status written = WriteTrace(path, settings, events);
  if (!written.ok()) return Cat("No trace was written: ", std::string(written.message()), "\n");
  return Cat("The shrunk trace is ", path,
             test_outputs != nullptr
                 ? " (afterwards, in this test's test.outputs under bazel-testlogs)"
                 : "",
             "\n");
}

}  // namespace

absl::Status WriteTrace(const std::string& path, const Settings& settings,
                        std::span<const Event> events) {
  absl::StatusOr<TraceWriter> writer = TraceWriter::Create(path, HeaderFor({}, settings));
  if (!writer.ok()) return writer.status();
  State state(settings);
  EventDecoder decoder;
  for (const Event& given : events) {
    // Made-up events may share their bytes. Read back, each has its own, as it will in a replay.
    const Event event = decoder.Decode(StepEncoder().Encode(given, {})).value_or(given);
    try {
      Transition transition = Step(std::move(state), event);
      state = std::move(transition.state);
      writer->Add(event, transition.actions);
    } catch (const std::logic_error&) {
      writer->Add(event, {});  // The event that breaks the core is the one most worth keeping.
      break;
    }
  }
  return writer->Flush();
}

std::string Transcript(const Settings& settings, std::span<const Event> events, size_t steps) {
  std::string text = Cat(HeaderFor({}, settings).config().ShortDebugString(), "\n");
  State state(settings);
  for (size_t at = 0; at < events.size(); ++at) {
    const bool shown = events.size() - at <= steps;
    if (shown) {
      text += Cat("#", at, " ", events[at].at.time_since_epoch().count(), "us ", Show(events[at]),
                  "\n");
    }
    try {
      Transition transition = CheckedStep(std::move(state), events[at]);
      state = std::move(transition.state);
      if (!shown) continue;
      for (const Action& action : transition.actions)
        text += Cat("    ", Abridge(scenario::SpellAction(action), kLongestLine), "\n");
    } catch (const std::logic_error& error) {
      return Cat(text, "    threw ", error.what(), "\n");
    }
  }
  return text;
}

std::string DescribeFailure(uint64_t seed, const Run& run) {
  const std::vector<Event> shrunk = Shrink(run.settings, run.events, run.violation->law);
  return Cat("seed ", seed, ": ", Describe(*run.violation), "\nShrunk from ", run.events.size(),
             " steps to ", shrunk.size(), "; see them all with: simulate --seed ", seed,
             " --verbose\n", Transcript(run.settings, shrunk, kStepsShownOnFailure),
             SaveTrace(seed, run.settings, shrunk));
}

}  // namespace understudy::sim
