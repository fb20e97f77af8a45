// The requests that a successor must be sent to stand where its predecessor stood: the client's
// own, and the one that carries the checkpoint.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/wire/frame.h"

namespace understudy {

class RestoreLog {
 public:
  // In the order in which they are restored.
  enum class Kind { kLogLevel, kSubscription, kListen, kCheckpoint, kJournal };

  // Rises with each entry.
  enum class Stamp : uint64_t {};

  struct Entry {
    Kind kind;
    Stamp stamp;
    Frame request;

    // It sets up the server's own memory, not the protocol's.
    bool is_state() const { return kind == Kind::kCheckpoint || kind == Kind::kJournal; }

    void Carry(auto& field) {
      field("kind", kind);
      field("stamp", stamp);
      field("request", request);
    }
    bool operator==(const Entry&) const = default;
  };

  struct Usage {
    size_t entries = 0;
    ByteCount bytes;

    void Carry(auto& field) {
      field("entries", entries);
      field("bytes", bytes);
    }
    bool operator==(const Usage&) const = default;
  };

  // Replaces the entry of that kind and key, and goes last. Returns false, having dropped the
  // outdated entry, if the kind has no room.
  [[nodiscard]] bool Record(Kind kind, const std::string& key, const Frame& request);

  // Returns whether there was such an entry.
  bool Erase(Kind kind, const std::string& key);

  // Drops the checkpoint if that is `first`; else the journal's entries from `first` on.
  void Cut(Stamp first);

  // A successor has died or stalled over the entry `stamp`. Once may be chance; at the second time
  // in a row the log is cut there, so that it cannot end the session, and this returns true.
  bool OnCasualty(Stamp stamp);
  void OnRestored() { casualties_ = 0; }

  bool Has(Kind kind, const std::string& key) const;
  const Entry* Find(Kind kind, const std::string& key) const;
  bool HasRoom(Kind kind, const Frame& request) const;
  bool Holds(Stamp stamp) const { return entries_.contains(stamp); }

  Usage usage(Kind kind) const { return usage_[static_cast<size_t>(kind)]; }
  Stamp latest() const { return latest_; }

  // The entries after `stamp`, in the order of restoring.
  std::vector<Entry> After(Stamp stamp) const;

  std::vector<Frame> Requests(Kind kind) const;

  void CheckInvariants() const;

  void Carry(auto& field) {
    field("entries", entries_);
    field("stamps", stamps_);
    field("usage", usage_);
    field("latest", latest_);
    field("casualties", casualties_);
  }
  bool operator==(const RestoreLog&) const = default;

 private:
  using Key = std::pair<Kind, std::string>;

  std::map<Stamp, Entry> entries_;
  std::map<Key, Stamp> stamps_;
  std::array<Usage, 5> usage_{};
  Stamp latest_{};
  int casualties_ = 0;
};

}  // namespace understudy
