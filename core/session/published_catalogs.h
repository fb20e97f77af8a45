// What the latest active worker has listed. It outlives the worker, to be compared with the next.
#pragma once

#include <optional>
#include <utility>

#include "core/base/check.h"
#include "core/mcp/listing.h"

namespace understudy {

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

 private:
  SharedCatalog tools_;
  SharedCatalog prompts_;
  std::optional<Frame> discovery_;
  bool client_lacks_tools_ = false;
};

}  // namespace understudy
