// When to end a build that a later change has outdated.
//
// A build may outdate itself, by writing a watched file, and one that is ended may leave half its
// output. So it first gets the time that a sound build needs, and each one that is ended doubles
// that for the next.
#pragma once

#include <optional>

#include "core/base/signal.h"
#include "core/base/units.h"

namespace understudy {

class BuildWatch {
 public:
  void OnStarted(Instant now);
  void OnOutdated();
  void EndNow(Instant now);
  void OnFinished(Instant now);

  std::optional<Signal> TakeDueSignal(Instant now);
  Deadline deadline() const { return due_; }

  void Carry(auto& field) { field("patience", patience_); }

 private:
  static constexpr Duration kLeastPatience = 5s;

  Instant started_at_{};
  Duration patience_ = kLeastPatience;
  Deadline due_;
  int signals_ = 0;
};

}  // namespace understudy
