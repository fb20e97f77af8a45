// One run of --build or --on-stop. Its output goes to our stderr, never to our stdout.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "core/base/signal.h"
#include "core/base/text.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/loop.h"
#include "shells/process/child.h"
#include "shells/secrets/secrets.h"

namespace understudy {

class ShellCommand {
 public:
  struct Outcome {
    std::optional<std::string> failure;  // Such as "failed with exit status 2".
    std::string output;                  // The end of it.
  };

  // Gets whole lines of the output, as they came and with their secrets masked.
  using Relay = std::function<void(std::string_view unmasked, std::string_view masked)>;

  // Destruction kills whatever is left of it.
  ShellCommand(Loop& loop, Child child, const Secrets& secrets, Relay relay);

  void SendSignal(Signal signal);
  bool signalled() const { return signal_.has_value(); }

  // Call after SIGCHLD and, once it is signalled, before the loop waits. Empty while it runs.
  std::optional<Outcome> FindOutcome();

 private:
  ReadResult Read(bool is_over);

  Child child_;
  const Secrets& secrets_;
  Relay relay_;
  Readiness output_;
  TextReader reader_;
  OutputTail tail_;
  std::optional<Signal> signal_;
  bool output_ended_ = false;
};

}  // namespace understudy
