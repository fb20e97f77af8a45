#include "core/laws/violation.h"

#include "core/base/text.h"

namespace understudy::laws {

std::string_view NameOf(LawName law) {
  switch (law) {
    case LawName::kOneAnswer:
      return "One answer";
    case LawName::kNoUnauthorisedRepeat:
      return "No unauthorised repeat";
    case LawName::kHonestFailure:
      return "Honest failure";
    case LawName::kTransparency:
      return "Transparency";
    case LawName::kIsolation:
      return "Isolation";
    case LawName::kToldFirst:
      return "Told first";
    case LawName::kWholeRestoration:
      return "Whole restoration";
    case LawName::kOrder:
      return "Order";
    case LawName::kLastKnownGood:
      return "Last known good";
    case LawName::kOneWriter:
      return "One writer";
    case LawName::kBounds:
      return "Bounds";
    case LawName::kProgress:
      return "Progress";
    case LawName::kCoreAssertion:
      return "Core assertion";
  }
  return "Unknown law";
}

std::string Describe(const Violation& violation) {
  return Cat(NameOf(violation.law), ": ", Printable(violation.explanation));
}

}  // namespace understudy::laws
