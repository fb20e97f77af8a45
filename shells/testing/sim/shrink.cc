#include "shells/testing/sim/shrink.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/step.h"
#include "shells/testing/sim/verdicts.h"

namespace understudy::sim {

std::optional<Violation> FirstViolation(const Settings& settings, std::span<const Event> events) {
  State state(settings);
  LawChecker checker(settings);
  try {
    for (const Event& event : events) {
      Transition transition = CheckedStep(std::move(state), event);
      state = std::move(transition.state);
      const std::vector<Violation> broken =
          checker.Check(event, transition.actions, state.deadline());
      if (!broken.empty()) return broken.front();
    }
  } catch (const std::logic_error& error) {
    return Violation{LawName::kCoreAssertion, error.what()};
  }
  return std::nullopt;
}

std::vector<Event> Shrink(std::vector<Event> events,
                          const std::function<bool(std::span<const Event>)>& fails) {
  if (!fails(events)) return events;
  for (size_t run = std::max<size_t>(events.size() / 2, 1); run > 0;) {
    const size_t size_before = events.size();
    for (size_t first = 1; first < events.size();) {
      std::vector<Event> rest;
      for (size_t at = 0; at < events.size(); ++at) {
        if (at < first || at >= first + run) rest.push_back(events[at]);
      }
      if (fails(rest)) {
        events = std::move(rest);
      } else {
        first += run;
      }
    }
    if (run > 1 || events.size() == size_before) run /= 2;
  }
  return events;
}

std::vector<Event> Shrink(const Settings& settings, std::vector<Event> events, LawName law) {
  return Shrink(std::move(events), [&](std::span<const Event> rest) {
    const std::optional<Violation> violation = FirstViolation(settings, rest);
    return violation && violation->law == law;
  });
}

}  // namespace understudy::sim
