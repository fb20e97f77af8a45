// Answering for a server that cannot, yet.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/check.h"
#include "core/base/units.h"
#include "core/mcp/snapshot.h"

namespace understudy {

// Whether we answer the client's opening and listings ourselves, because no worker can yet.
//
// That can only happen at the start of a session. Once a worker has served, it is over for good.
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
  bool operator==(const StandIn&) const = default;

 private:
  std::optional<Instant> waiting_since_;
  std::optional<Snapshot> script_;
  std::set<Method> listed_;
  std::string news_;
  bool rescued_ = false;
  bool over_ = false;
};

// The snapshot that an earlier session left for this client, and the one that this session leaves.
class Snapshots {
 public:
  struct Loaded {
    Snapshot snapshot;
    Duration age;

    void Carry(auto& field) {
      field("snapshot", snapshot);
      field("age", age);
    }
    bool operator==(const Loaded&) const = default;
  };

  // The client opens under `key`. Returns whether that is news, which voids both snapshots.
  bool SetKey(std::string key, Instant now);
  const std::string& key() const { return key_; }
  // A client that probes for one era and then opens in the other has two.
  std::vector<std::string> Keys() const;

  // Returns true if the shell must now be asked for key()'s snapshot.
  bool TakeTurnToLoad();
  void OnLoaded(Loaded loaded);
  // Since when a snapshot has been awaited, if one is.
  std::optional<Instant> awaited_since() const;
  bool loading() const { return loading_.has_value(); }
  // Null unless there is one.
  const Loaded* loaded() const {
    return loaded_ && !loaded_->snapshot.empty() ? &*loaded_ : nullptr;
  }
  // Frees it: a worker has served.
  void DropLoaded() { loaded_ = Loaded{}; }

  Snapshot& learned() { return learned_; }

  void Carry(auto& field) {
    field("key", key_);
    field("earlier_key", earlier_key_);
    field("keyed_at", keyed_at_);
    field("loaded", loaded_);
    field("learned", learned_);
  }
  bool operator==(const Snapshots&) const = default;

 private:
  std::string key_;
  std::string earlier_key_;
  Instant keyed_at_{};
  std::optional<std::string> loading_;  // The key that the shell is at.
  std::optional<Loaded> loaded_;
  Snapshot learned_;
};

// Whether a remote server has turned us away until the user signs in.
class Lockout {
 public:
  // Returns whether that is news.
  bool Begin(const std::string& remedy) { return std::exchange(remedy_, remedy) != remedy; }
  // Otherwise it would be opened again, and refused, without end.
  void OnListenRefused() { holds_listens_ = true; }
  void End() { *this = {}; }

  bool active() const { return !remedy_.empty(); }
  bool holds_listens() const { return holds_listens_; }
  const std::string& remedy() const { return remedy_; }

  void Carry(auto& field) {
    field("remedy", remedy_);
    field("holds_listens", holds_listens_);
  }
  bool operator==(const Lockout&) const = default;

 private:
  std::string remedy_;
  bool holds_listens_ = false;
};

}  // namespace understudy
