// For what watches a session without steering it.
#pragma once

#include <string_view>
#include <vector>

#include "core/action.h"
#include "core/event.h"
#include "core/link/transport.h"

namespace understudy {

// Called on the loop's thread, which it must not hold up.
class Observer {
 public:
  virtual ~Observer() = default;

  // Before the actions are performed.
  virtual void OnStep(const Event& event, const std::vector<Action>& actions) = 0;

  // What a remote worker's link is told. The steps that it causes come later.
  virtual void OnLinkInput(WorkerId /*worker*/, const link::Input& /*input*/) {}
  // Whole, masked lines from --build or --on-stop, which the core does not see.
  virtual void OnCommandOutput(std::string_view /*lines*/) {}

  // Before the steps since the last call take effect outside this process.
  virtual void OnFlush() {}
};

}  // namespace understudy
