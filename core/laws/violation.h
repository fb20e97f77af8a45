// A broken law, as a value.
#pragma once

#include <string>
#include <string_view>

namespace understudy::laws {

enum class LawName {
  kOneAnswer,
  kNoUnauthorisedRepeat,
  kHonestFailure,
  kTransparency,
  kIsolation,
  kWholeRestoration,
  kToldFirst,
  kOrder,
  kLastKnownGood,
  kOneWriter,
  kBounds,
  kProgress,
  kCoreAssertion,  // One of the core's own checks threw. Only the simulator reports this.
};

// Such as "One answer".
std::string_view NameOf(LawName law);

struct Violation {
  LawName law;
  std::string explanation;  // Names ids, methods and workers, but no arguments or results.
};

// The law's name and the explanation, on one line.
std::string Describe(const Violation& violation);

}  // namespace understudy::laws
