// Whether we answer the client's opening and listings ourselves, because no worker can yet.
//
// That can only happen at the start of a session. Once a worker has served, it is over for good.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>

#include "core/base/check.h"
#include "core/base/units.h"
#include "core/mcp/snapshot.h"

namespace understudy {

class StandIn {
 public:
  void OnRequest(Instant now) {
    if (!waiting_since_) waiting_since_ = now;
  }
  // The worker is alive, though it has yet to open the session.
  void OnSignOfLife() { waiting_since_.reset(); }
  std::optional<Instant> waiting_since() const { return waiting_since_; }

  void Begin(Snapshot script) {
    UNDERSTUDY_CHECK(!over_ && !active());
    script_ = std::move(script);
  }
  // The client opens anew, in a way that the script was not made for.
  void DropScript() { script_.reset(); }
  void OnListed(Method listing) { listed_.insert(listing); }
  // The server is broken, so the model gets the agent tools, with `news` of what is wrong.
  void Rescue(std::string news) {
    rescued_ = true;
    news_ = std::move(news);
  }
  void End() {
    over_ = true;
    script_.reset();
    news_.clear();
  }

  bool active() const { return script_.has_value(); }
  bool over() const { return over_; }
  const Snapshot& script() const { return script_.value(); }
  const std::set<Method>& listed() const { return listed_; }
  // It stays so, since some clients never list again.
  bool rescued() const { return rescued_; }
  const std::string& news() const { return news_; }

  void Carry(auto& field) {
    field("waiting_since", waiting_since_);
    field("script", script_);
    field("listed", listed_);
    field("news", news_);
    field("rescued", rescued_);
    field("over", over_);
  }

 private:
  std::optional<Instant> waiting_since_;
  std::optional<Snapshot> script_;
  std::set<Method> listed_;
  std::string news_;
  bool rescued_ = false;
  bool over_ = false;
};

}  // namespace understudy
