// What the client knows of the lists.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/check.h"
#include "core/base/units.h"
#include "core/mcp/listing.h"
#include "core/wire/frame.h"

namespace understudy {

// What the latest active worker has listed. It outlives the worker, to be compared with the next.
class PublishedCatalogs {
 public:
  // Requires that `listing` has succeeded.
  void Publish(const Listing& listing) {
    UNDERSTUDY_CHECK(listing.catalog() != nullptr);
    (listing.method() == Method::kToolsList ? tools_ : prompts_) = listing.catalog();
  }
  void PublishDiscovery(Frame result) { discovery_ = std::move(result); }

  // The client's listing has failed, so the first list that there is will be news to it.
  void OnClientLacksTools() { client_lacks_tools_ = true; }
  bool TakeClientsLack() { return std::exchange(client_lacks_tools_, false); }

  const SharedCatalog& tools() const { return tools_; }
  const SharedCatalog& prompts() const { return prompts_; }
  const std::optional<Frame>& discovery() const { return discovery_; }

  void Carry(auto& field) {
    field("tools", tools_);
    field("prompts", prompts_);
    field("discovery", discovery_);
    field("client_lacks_tools", client_lacks_tools_);
  }
  bool operator==(const PublishedCatalogs&) const = default;

 private:
  SharedCatalog tools_;
  SharedCatalog prompts_;
  std::optional<Frame> discovery_;
  bool client_lacks_tools_ = false;
};

// The page cursors that the client was given lately, so that one from a catalog that is gone is
// refused rather than misread by a successor.
class Cursors {
 public:
  // Notes the cursor, if any, in the `response` to a listing.
  void OnIssued(Method listing, const Frame& response, bool by_current_catalog);

  // The catalog behind `listing` has been replaced by a different one.
  void Expire(Method listing);

  bool IsExpired(const Frame& request) const;

  void Carry(auto& field) { field("recent", recent_); }
  bool operator==(const Cursors&) const = default;

 private:
  struct Cursor {
    Method listing;
    size_t hash;
    bool expired;

    void Carry(auto& field) {
      field("listing", listing);
      field("hash", hash);
      field("expired", expired);
    }
    bool operator==(const Cursor&) const = default;
  };

  std::deque<Cursor> recent_;
};

// Merges a burst of a worker's list_changed notifications. A client lists again for each one.
class Announcements {
 public:
  // Returns whether it goes to the client now, as the first of a burst does. Otherwise it is held,
  // in the place of any like it.
  bool Admit(const Frame& notification, Instant now) {
    if (now >= quiet_until_ && held_ == 0) {
      quiet_until_ = now + kBurst;
      latest_.clear();
    }
    const auto [place, is_first] =
        latest_.try_emplace({notification->method, RequestId(notification->subscription)});
    if (is_first) return true;
    if (!std::exchange(place->second, notification)) ++held_;
    return false;
  }

  // Those that are held, whether or not they are due.
  std::vector<Frame> Take(Instant now) {
    std::vector<Frame> due;
    if (std::exchange(held_, 0) == 0) return due;
    quiet_until_ = now + kBurst;
    for (auto& [kind, held] : latest_) {
      if (held) due.push_back(*std::exchange(held, std::nullopt));
    }
    return due;
  }

  Deadline deadline() const { return held_ > 0 ? Deadline(quiet_until_) : std::nullopt; }

  void Carry(auto& field) {
    field("latest", latest_);
    field("held", held_);
    field("quiet_until", quiet_until_);
  }
  bool operator==(const Announcements&) const = default;

 private:
  static constexpr Duration kBurst = 100ms;

  // By the list, and the listen that it is for.
  std::map<std::pair<Method, RequestId>, std::optional<Frame>> latest_;
  size_t held_ = 0;
  Instant quiet_until_{};
};

}  // namespace understudy
