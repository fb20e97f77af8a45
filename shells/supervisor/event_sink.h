// Where the parts of a shell report what has happened.
#pragma once

#include <functional>
#include <utility>

#include "core/event.h"
#include "shells/platform/loop.h"

namespace understudy {

class EventSink {
 public:
  EventSink(const Loop& loop, std::function<void(Event&&)> receive)
      : loop_(loop), receive_(std::move(receive)) {}

  // Makes an event of `what`, which is one of event::*, and the present time.
  template <typename What>
  void operator()(What&& what) const {
    At(Now(), std::forward<What>(what));
  }

  // For the lines of one read, which all came at once.
  Instant Now() const { return loop_.Now(); }
  template <typename What>
  void At(Instant at, What&& what) const {
    receive_(Event{at, std::forward<What>(what)});
  }

 private:
  const Loop& loop_;
  std::function<void(Event&&)> receive_;
};

}  // namespace understudy
