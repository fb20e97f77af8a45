#include "core/calls/failure.h"

#include "core/base/text.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

using Outcome = Failure::Outcome;
using Reason = Failure::Reason;

std::string_view AdviceFor(const Failure& failure) {
  if (failure.outcome == Outcome::kUnknown) {
    return "The call may or may not have run: check its effects before you retry it.";
  }
  if (failure.reason == Reason::kStateLost) {
    return "This call did not run, and will run if you send it again.";
  }
  if (failure.reason == Reason::kFrameTooLarge) return "The call did not run. Retry with less.";
  return "The call did not run, so it is safe to retry.";
}

}  // namespace

Failure Failure::AfterEarlierRun() const {
  if (outcome == Outcome::kUnknown) return *this;
  return {Outcome::kUnknown, reason == Reason::kStateLost ? reason : Reason::kWorkerLost,
          Cat("The server was lost during this call, which could not be repeated. ", what), output};
}

std::string_view NameOf(Outcome outcome) {
  return outcome == Outcome::kNotStarted ? "not_started" : "unknown";
}

std::string_view NameOf(Reason reason) {
  switch (reason) {
    case Reason::kOverloaded:
      return "overloaded";
    case Reason::kUnavailable:
      return "unavailable";
    case Reason::kFrameTooLarge:
      return "frame_too_large";
    case Reason::kStateLost:
      return "state_lost";
    case Reason::kWorkerLost:
      return "worker_lost";
    case Reason::kReplayExhausted:
      return "replay_exhausted";
    case Reason::kTimeout:
      return "timeout";
    case Reason::kForcedRollover:
      return "forced_rollover";
    case Reason::kMalformedAnswer:
      return "malformed_answer";
  }
  return "unknown";
}

SharedText ComposeFailure(const Frame& request, const Failure& failure, const Dialect& dialect,
                          const FailureStyle& style) {
  const std::string text = Cat("[understudy] ", failure.what, ". ", AdviceFor(failure),
                               failure.output.empty() ? "" : "\n", failure.output);
  const std::string facts = JsonObject()
                                .Text("outcome", NameOf(failure.outcome))
                                .Text("reason", NameOf(failure.reason))
                                .Build();
  if (request->method != Method::kToolsCall || request->task || style.always_errors) {
    const bool started = failure.outcome == Outcome::kUnknown;
    return ComposeError(request->id_text.text(),
                        started ? style.unknown_code : style.not_started_code, text, facts);
  }
  return dialect.Result(request,
                        JsonObject()
                            .Json("content", JsonArray({TextBlock(text)}))
                            .Json("isError", "true")
                            .Json("_meta", JsonObject().Json("understudy/failure", facts).Build()));
}

namespace {

JsonView FactsIn(const Frame& response) {
  return response->kind == FrameKind::kError ? response->body["data"]
                                             : response->meta["understudy/failure"];
}

}  // namespace

bool IsFailure(const Frame& response) { return FactsIn(response)["outcome"].is_string(); }

bool IsFailureFor(const Frame& response, Failure::Reason reason) {
  return FactsIn(response)["reason"].Spells(NameOf(reason));
}

}  // namespace understudy
