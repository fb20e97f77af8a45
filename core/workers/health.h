// The signs that a worker is useless, though it lives.
#pragma once

#include <optional>
#include <string>

#include "core/base/units.h"
#include "core/settings.h"
#include "core/wire/frame.h"

namespace understudy {

enum class Symptom {
  kRefusesAll,  // Its calls keep failing alike, and so does a listing that it once answered.
  kMatched,     // --restart-on
  kOutgrown,    // --max-memory
};

// It continues "because".
std::string DescribeSymptom(const Settings& settings, Symptom symptom);

class Health {
 public:
  // A bridge may answer other listings by itself.
  void OnListed(Method listing) {
    if (listing_ != Method::kToolsList) listing_ = listing;
  }
  void OnSuccess();
  // Returns the listing with which to test the worker, if it is time to.
  std::optional<Method> OnError(double code, Instant now);
  // A rate limit looks the same, but passes. So a refusal counts only once it has `lasted`.
  void OnTested(bool refused, Duration lasted, Instant now);
  std::optional<Method> TakeTurnToTestAgain(Instant now);
  void OnMatch() { symptom_ = Symptom::kMatched; }

  // Memory is measured a moment after the worker has done something, so an idle one wakes nobody.
  void OnActivity(Instant now);
  bool TakeTurnToMeasure(Instant now);
  void OnMeasured(bool outgrown);
  Deadline deadline() const { return Earliest(measure_at_, test_again_at_); }
  bool IsQuiet(Instant now) const {
    return !symptom_ && !IsDue(measure_at_, now) && !IsDue(test_again_at_, now);
  }

  // The first and the last kind pass if the worker gets better.
  std::optional<Symptom> symptom() const { return symptom_; }

  void Carry(auto& field) {
    field("symptom", symptom_);
    field("listing", listing_);
    field("last_code", last_code_);
    field("errors_in_a_row", errors_in_a_row_);
    field("testing", testing_);
    field("failing_since", failing_since_);
    field("test_again_at", test_again_at_);
    field("measure_at", measure_at_);
  }
  bool operator==(const Health&) const = default;

 private:
  void Note(Symptom symptom, bool present);

  std::optional<Symptom> symptom_;
  std::optional<Method> listing_;
  double last_code_ = 0;
  int errors_in_a_row_ = 0;
  bool testing_ = false;
  Instant failing_since_{};
  Deadline test_again_at_;
  Deadline measure_at_;
};

}  // namespace understudy
