#include "shells/testing/scenario/script.h"

#include <memory>
#include <utility>

#include "core/base/text.h"
#include "shells/testing/scenario/event_parser.h"

namespace understudy::scenario {
namespace {

constexpr std::string_view kTitle = "=== ";
constexpr std::string_view kDivider = "----";

class Performer {
 public:
  void Read(std::string_view line) {
    ++line_number_;
    if (line.empty() || line.starts_with(kTitle)) EndStep();
    if (line.starts_with(kTitle)) parser_ = std::make_unique<EventParser>();
    if (line == kDivider) part_ = Part::kActions;
    if (part_ == Part::kActions) return;
    performance_.text += Cat(line, "\n");
    if (!line.empty() && !line.starts_with('#') && !line.starts_with(kTitle)) Play(line);
  }

  Performance Finish() {
    EndStep();
    return std::move(performance_);
  }

 private:
  enum class Part { kComments, kEvents, kActions };

  void Play(std::string_view line) {
    part_ = Part::kEvents;
    const absl::Status status = parser_->Play(line);
    if (!status.ok()) Report(Cat(std::string(status.message()), ": ", line));
    if (line.starts_with("settings")) return;
    for (const laws::Violation& violation : parser_->stage().TakeViolations()) {
      Report(laws::Describe(violation));
    }
  }

  void EndStep() {
    if (std::exchange(part_, Part::kComments) == Part::kComments) return;
    performance_.text += Cat(kDivider, "\n", parser_->stage().TakeActions());
  }

  void Report(std::string_view problem) {
    performance_.problems.push_back(Cat(line_number_, ": ", problem));
  }

  std::unique_ptr<EventParser> parser_ = std::make_unique<EventParser>();
  Part part_ = Part::kComments;
  int line_number_ = 0;
  Performance performance_;
};

}  // namespace

Performance Perform(std::string_view script) {
  Performer performer;
  for (const std::string_view line : Lines(script)) performer.Read(line);
  return performer.Finish();
}

}  // namespace understudy::scenario
