// What undeclared calls have set up in the worker, such as the chosen database. We cannot restore
// it, so the client must hear of its loss before any call runs without it.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "core/base/ids.h"
#include "core/mcp/setup.h"

namespace understudy {

class Context {
 public:
  // A call has taken effect, or may have, in the worker that the session lives in.
  void OnSet(const Setup& setup);
  // The same, in a worker that has been replaced.
  void OnSetInVain(const Setup& setup);
  // A call that was let through by TrySetAgain() has succeeded.
  void OnSucceeded(Arrival call);
  // The session lives in a new worker. `is_declared` names the tools that turned out not to count.
  // Returns whether that lost anything.
  bool OnWorkerReplaced(const std::function<bool(const std::string& tool)>& is_declared);

  bool lost() const { return !lost_.empty(); }
  bool held() const { return !held_.empty(); }
  // The last call that set out to set again all that was lost. The loss stands until it succeeds.
  struct Remedy {
    Arrival arrival;
    RequestId id;
  };
  const std::optional<Remedy>& remedy() const { return remedy_; }
  // Returns whether `setup` begins by setting all that was lost. `call` then is the remedy.
  bool TrySetAgain(const Setup& setup, Remedy call);

  // The tools to call again, such as "use_database, query (SET)".
  std::string DescribeLoss() const;
  // The client has been told.
  void ForgetLoss();

 private:
  std::set<Setting> held_;
  std::set<Setting> lost_;
  std::optional<Remedy> remedy_;
};

}  // namespace understudy
