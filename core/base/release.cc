#include "core/base/release.h"

#include <algorithm>

#include "core/base/text.h"

namespace understudy {

std::optional<std::string> WhyCannotFollow(const Release& active, const Release& next) {
  if (next.server != active.server) {
    return Cat("it is a release of the server '", next.server, "', not of '", active.server, "'");
  }
  if (next.epochs.has_value() != active.epochs.has_value()) {
    return next.epochs ? "a release with versioned state cannot follow a stateless one"
                       : "a stateless release cannot follow one with versioned state";
  }
  if (next.epochs && std::count(next.epochs->readable.begin(), next.epochs->readable.end(),
                                active.epochs->writable) == 0) {
    return Cat("it cannot read state epoch ", active.epochs->writable,
               ", which the current release writes");
  }
  return std::nullopt;
}

}  // namespace understudy
