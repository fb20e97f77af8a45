// The answer that understudy gives in the server's place. It always says whether the call may have
// run.
#pragma once

#include <string>

#include "core/mcp/dialect.h"
#include "core/settings.h"
#include "core/wire/frame.h"

namespace understudy {

struct Failure {
  enum class Outcome { kNotStarted, kUnknown };
  enum class Reason {
    kOverloaded,
    kUnavailable,
    kFrameTooLarge,
    kStateLost,
    kWorkerLost,
    kReplayExhausted,
    kTimeout,
    kForcedRollover,
    kMalformedAnswer,
  };

  static Failure NotStarted(Reason reason, std::string what) {
    return {Outcome::kNotStarted, reason, std::move(what), {}};
  }
  static Failure Unknown(Reason reason, std::string what) {
    return {Outcome::kUnknown, reason, std::move(what), {}};
  }

  // The same failure, for a call that an earlier worker had read.
  Failure AfterEarlierRun() const;

  Outcome outcome;
  Reason reason;
  std::string what;    // What happened, as a clause without a full stop.
  std::string output;  // Follows the advice: what the server last printed, or where to find it.
  bool operator==(const Failure&) const = default;
};

std::string_view NameOf(Failure::Outcome outcome);
std::string_view NameOf(Failure::Reason reason);

// An isError result for a plain tools/call, because a model gets to read that; otherwise an error.
SharedText ComposeFailure(const Frame& request, const Failure& failure, const Dialect& dialect,
                          const FailureStyle& style);

// Whether `response` is one of those.
bool IsFailure(const Frame& response);
bool IsFailureFor(const Frame& response, Failure::Reason reason);

}  // namespace understudy
