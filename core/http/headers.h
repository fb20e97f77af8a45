// The headers in which revision 2026-07-28 mirrors parts of a request.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/wire/frame.h"

namespace understudy {

inline constexpr std::string_view kSessionHeader = "Mcp-Session-Id";
// With it a client asks for 404 rather than a take-up, since it can restore more by itself.
inline constexpr std::string_view kNoTakeUpHeader = "Understudy-No-Take-Up";
inline constexpr std::string_view kVersionHeader = "MCP-Protocol-Version";
inline constexpr int kHeaderMismatch = -32020;
inline constexpr int kUnsupportedRevision = -32022;

struct Header {
  std::string name;
  std::string value;
  bool operator==(const Header&) const = default;
};

bool IsHeaderName(std::string_view text);
// Text that a header cannot carry as it is travels as =?base64?...?=.
std::string EncodeHeaderValue(std::string_view text);
// Empty if it is malformed.
std::optional<std::string> DecodeHeaderValue(std::string_view value);

// Which arguments each tool wants mirrored, by x-mcp-header.
class ToolHeaders {
 public:
  // Learns from an array of definitions. Returns the names of the tools whose wishes are invalid.
  std::vector<std::string> Learn(JsonView tools);

  // For a request or notification, with their values not yet encoded.
  std::vector<Header> Mirror(const Frame& message) const;

  struct Parameter {
    std::string header;
    std::vector<std::string> path;

    void Carry(auto& field) {
      field("header", header);
      field("path", path);
    }
  };

  void Carry(auto& field) { field("tools", tools_); }

 private:
  std::map<std::string, std::vector<Parameter>> tools_;
};

// An answer to tools/list, without these tools.
SharedText WithoutTools(const Frame& page, const std::vector<std::string>& names);

}  // namespace understudy
