// The one place where the eras of MCP differ: how a worker is opened, what our own requests and
// results must carry, and how a change is announced.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/wire/frame.h"

namespace understudy {

inline constexpr std::string_view kModernRevision = "2026-07-28";
inline constexpr std::string_view kClientKey = "io.modelcontextprotocol/clientInfo";
inline constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";

// A list that a server can declare, and whose changes it can announce.
struct ListKind {
  std::string_view capability;
  std::string_view listen_flag;
  Method announcement;
  bool operator==(const ListKind&) const = default;
};
inline constexpr ListKind kTools{"tools", "toolsListChanged", Method::kToolsChanged};
inline constexpr ListKind kPrompts{"prompts", "promptsListChanged", Method::kPromptsChanged};
inline constexpr ListKind kResources{"resources", "resourcesListChanged",
                                     Method::kResourcesChanged};

constexpr const ListKind& ListOf(Method listing) {
  if (listing == Method::kToolsList) return kTools;
  return listing == Method::kPromptsList ? kPrompts : kResources;
}

class Dialect {
 public:
  // No request has shown the era yet.
  struct Unknown {
    static constexpr std::string_view kName = "Unknown";
  };
  // Calls with no handshake before them, and no version inside them.
  struct Bare {
    static constexpr std::string_view kName = "Bare";
  };
  // Revisions 2024-11-05 to 2025-11-25.
  struct Handshake {
    static constexpr std::string_view kName = "Handshake";
    std::string params;  // The client's own, with the agreed version.
    std::string version;
    std::optional<Frame> initialized;  // Once the client has sent it.
    // We answered for the server, and could only guess its version. So any version will do.
    bool provisional = false;

    void Carry(auto& field) {
      field("params", params);
      field("version", version);
      field("initialized", initialized);
      field("provisional", provisional);
    }
    bool operator==(const Handshake&) const = default;
  };
  // Revision 2026-07-28.
  struct Modern {
    static constexpr std::string_view kName = "Modern";
    std::string meta;  // The client's version, capabilities and name.
    std::string version;

    void Carry(auto& field) {
      field("meta", meta);
      field("version", version);
    }
    bool operator==(const Modern&) const = default;
  };
  using Era = std::variant<Unknown, Bare, Handshake, Modern>;

  struct Request {
    Method method;
    std::string params;
    bool operator==(const Request&) const = default;
  };

  // The era that a request other than initialize shows.
  static Era ShownBy(const Frame& request);
  static Handshake AgreedIn(const Frame& initialize, const Frame& result);

  const Era& era() const { return era_; }
  void set_era(Era era) { era_ = std::move(era); }

  // Empty if the era has none.
  std::string_view version() const;

  // The name that the client gives itself, if it gives one.
  std::string client() const;

  // Takes in the server's answer to initialize or server/discover.
  void LearnCapabilities(Method asked, const Frame& response);
  void OnResult(const Frame& result) { typed_results_ = typed_results_ || result->result_type; }

  bool Declares(const ListKind& list) const;

  // Whether only a server/discover of our own can tell us what the server offers.
  bool needs_discovery() const;

  // What a new worker must answer first, and what it must be told after that.
  std::optional<Request> Opening() const;
  std::optional<SharedText> AfterOpening() const;

  // Why a worker that answered our `asked` so cannot serve this session; empty if it can.
  std::optional<std::string> WhyUnfit(Method asked, const Frame& response) const;

  // The params of a request of our own. `cursor` is JSON, or empty.
  std::string Params(std::string_view cursor = {}) const;
  std::string ParamsWith(JsonObject members) const;

  // Our own result for the client's `request`, with the members that its revision demands.
  SharedText Result(const Frame& request, JsonObject result) const;

  // The same for a result that a server has stored, and so may lack them.
  SharedText StoredResult(const Frame& request, JsonView stored) const;
  // The id of an error for a line whose own id cannot be read: null, or empty to leave it out.
  std::string_view unreadable_id() const;

  // The notifications that tell the client of a change, given its open listens.
  std::vector<SharedText> Announce(const ListKind& list, const std::vector<Frame>& listens) const;

  // A listen's acknowledgement, granting every declared list that `listen` asks for: we announce
  // changes even where the server would not.
  SharedText Acknowledge(const Frame& listen, const Frame& acknowledgement) const;
  // The same, for a listen that no worker has seen yet.
  SharedText Acknowledge(const Frame& listen) const;

  void Carry(auto& field) {
    field("era", era_);
    field("capabilities", capabilities_);
    field("discovery_answered", discovery_answered_);
    field("discovers", discovers_);
    field("typed_results", typed_results_);
  }
  bool operator==(const Dialect&) const = default;

 private:
  Era era_;
  std::optional<std::string> capabilities_;
  bool discovery_answered_ = false;
  bool discovers_ = false;      // The server has answered server/discover with a result.
  bool typed_results_ = false;  // The server has answered with a resultType.
};

// The _meta of what is sent on behalf of `listen`.
std::string SubscriptionTag(const Frame& listen);

bool ListsVersion(JsonView versions, std::string_view version);

// An answer to initialize or server/discover, with listChanged on each list that it declares.
Splice PromiseAnnouncements(const Frame& result);

// Notifications that each resource which `subscription`, a resources/subscribe or a listen, names
// may have changed.
std::vector<SharedText> AnnounceUpdates(const Frame& subscription);

}  // namespace understudy
