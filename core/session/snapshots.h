// The snapshot that an earlier session left for this client, and the one that this session leaves.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/units.h"
#include "core/mcp/snapshot.h"

namespace understudy {

class Snapshots {
 public:
  struct Loaded {
    Snapshot snapshot;
    Duration age;

    void Carry(auto& field) {
      field("snapshot", snapshot);
      field("age", age);
    }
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

 private:
  std::string key_;
  std::string earlier_key_;
  Instant keyed_at_{};
  std::optional<std::string> loading_;  // The key that the shell is at.
  std::optional<Loaded> loaded_;
  Snapshot learned_;
};

}  // namespace understudy
