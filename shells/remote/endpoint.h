// Where a remote server is, and what we show it. No error holds a value that may be a secret.

#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "core/http/headers.h"

namespace understudy {

struct Url {
  // Empty unless it is an http or https URL. libcurl must be loaded.
  static std::optional<Url> Parse(const std::string& text);

  std::string text;
  std::string host;
  std::string origin;
  bool is_secure = false;
  bool is_loopback = false;
  bool has_user = false;
};

struct Endpoint {
  // Expands ${VARIABLE} in the URL and the headers, and loads libcurl.
  static absl::StatusOr<Endpoint> From(const std::string& url,
                                       const std::vector<std::string>& headers,
                                       const std::string& header_command);

  Url url;
  std::vector<Header> headers;
  std::string header_command;
};

// Reads "Name: value".
absl::StatusOr<Header> ParseHeader(std::string_view line);

}  // namespace understudy
