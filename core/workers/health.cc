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
  test_again_at_.reset();
  Note(Symptom::kRefusesAll, false);
}

std::optional<Method> Health::OnError(double code, Instant now) {
  if (test_again_at_) return std::nullopt;
  if (std::exchange(last_code_, code) != code) errors_in_a_row_ = 0;
  if (errors_in_a_row_ == 0) failing_since_ = now;
  errors_in_a_row_ = std::min(errors_in_a_row_ + 1, kErrorsBeforeATest);
  if (errors_in_a_row_ < kErrorsBeforeATest || !listing_ || symptom_ ||
      std::exchange(testing_, true))
    return std::nullopt;
  return listing_;
}

void Health::OnTested(bool refused, Duration lasted, Instant now) {
  testing_ = false;
  const bool refuses_all = refused && errors_in_a_row_ == kErrorsBeforeATest;
  if (refuses_all && now < failing_since_ + lasted) {
    test_again_at_ = failing_since_ + lasted;
    return;
  }
  Note(Symptom::kRefusesAll, refuses_all);
  errors_in_a_row_ = 0;
}

std::optional<Method> Health::TakeTurnToTestAgain(Instant now) {
  if (!IsDue(test_again_at_, now)) return std::nullopt;
  test_again_at_.reset();
  testing_ = true;
  return listing_;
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
