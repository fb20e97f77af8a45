// The HTTP requests that we serve, and their responses.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/http/headers.h"
#include "core/json/bytes.h"

namespace understudy {

// By their names in lower case.
using HeaderMap = std::map<std::string, std::string>;

struct ServedRequest {
  // Empty if there is none.
  std::string HeaderValue(const std::string& name) const {
    const auto header = headers.find(name);
    return header == headers.end() ? "" : header->second;
  }

  std::string method;
  std::string path;   // Without its query.
  HeaderMap headers;  // The values of a repeated one are joined by commas.
  ByteBuffer body;
  bool is_chunkable = true;  // HTTP/1.0 is not.
  bool keeps_alive = true;
  std::string query = {};
};

struct HttpResponse {
  int status;
  SharedText body = {};  // One line, unless it is of another type than JSON.
  std::vector<Header> headers = {};
  std::string_view type = "application/json";
};

}  // namespace understudy
