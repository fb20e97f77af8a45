#include "core/workers/health.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace understudy {
namespace {

constexpr int kErrorsBeforeATest = 3;
constexpr Duration kTimeToMeasuring = 1s;

}  // namespace

std::string DescribeSymptom(const Settings& settings, Symptom symptom) {
  switch (symptom) {
    case Symptom::kRefusesAll:
      return "it kept refusing every request";
    case Symptom::kMatched:
      return "it reported an error that --restart-on names";
    case Symptom::kOutgrown:
      return Cat("it used more than ", Spell(settings.max_memory.value()),
                 " of memory (--max-memory)");
  }
  return {};
}

void Health::OnSuccess() {
  errors_in_a_row_ = 0;
  Note(Symptom::kRefusesAll, false);
}

std::optional<Method> Health::OnError(double code) {
  if (std::exchange(last_code_, code) != code) errors_in_a_row_ = 0;
  errors_in_a_row_ = std::min(errors_in_a_row_ + 1, kErrorsBeforeATest);
  if (errors_in_a_row_ < kErrorsBeforeATest || !listing_ || symptom_ ||
      std::exchange(testing_, true))
    return std::nullopt;
  return listing_;
}

void Health::OnTested(bool refused) {
  testing_ = false;
  Note(Symptom::kRefusesAll, refused && errors_in_a_row_ == kErrorsBeforeATest);
  errors_in_a_row_ = 0;
}

void Health::OnActivity(Instant now) {
  KeepEarliest(measure_at_, Deadline(now + kTimeToMeasuring));
}

bool Health::TakeTurnToMeasure(Instant now) {
  if (!IsDue(measure_at_, now)) return false;
  measure_at_.reset();
  return true;
}

void Health::OnMeasured(bool outgrown) { Note(Symptom::kOutgrown, outgrown); }

void Health::Note(Symptom symptom, bool present) {
  if (present && !symptom_) symptom_ = symptom;
  if (!present && symptom_ == symptom) symptom_.reset();
}

}  // namespace understudy
