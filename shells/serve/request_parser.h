// Reads HTTP/1 requests from one connection, strictly: what two parsers could read differently is
// refused.

#pragma once

#include <llhttp.h>

#include <string>
#include <string_view>

#include "core/base/units.h"
#include "core/http/messages.h"

namespace understudy {

class RequestParser {
 public:
  static constexpr size_t kLargestHead = size_t{16} * 1024;

  enum class Stage {
    kHead,
    kHeadRead,  // The caller may refuse the request before its body takes any memory.
    kBody,
    kWhole,
    kFailed
  };

  explicit RequestParser(ByteCount max_body);
  RequestParser(const RequestParser&) = delete;

  // Takes from `input` as far as the next stage. After kHeadRead, call it again to go on.
  Stage Feed(std::string& input);
  const ServedRequest& request() const { return request_; }
  // At kWhole. The parser is then ready for the next.
  ServedRequest Take();
  // At kFailed.
  int failure_status() const { return failure_status_; }

 private:
  // For llhttp, which fails the request unless they return zero.
  int OnHeader();
  int OnHead();
  int OnBody(std::string_view piece);

  Stage FeedHead(std::string& input);
  Stage Execute(std::string& input, size_t count);
  Stage Fail(int status);

  const ByteCount max_body_;
  llhttp_settings_t settings_{};
  llhttp_t state_{};
  ServedRequest request_;
  std::string name_;
  std::string value_;
  size_t searched_ = 0;
  size_t bytes_after_head_ = 0;
  Stage stage_ = Stage::kHead;
  int failure_status_ = 400;
};

}  // namespace understudy
