// However a connection's bytes are cut into reads, the same requests come of them, within the
// limits.
#include "core/base/check.h"
#include "core/base/text.h"
#include "shells/serve/request_parser.h"
#include "shells/testing/fuzz/choices.h"
#include "shells/testing/fuzz/target.h"

namespace understudy::fuzz {
namespace {

constexpr ByteCount kLargestBody{40};

std::string Describe(const ServedRequest& request) {
  UNDERSTUDY_CHECK(request.body.size() <= kLargestBody.value);
  std::string text = Cat(request.method, " ", request.path, "\n");
  for (const auto& [name, value] : request.headers) {
    UNDERSTUDY_CHECK((name + value).find_first_of(std::string_view("\r\n\0", 3)) ==
                     std::string::npos);
    text += Cat(name, ": ", value, "\n");
  }
  return Cat(text, request.body.view());
}

std::vector<std::string> RequestsIn(std::string_view stream, size_t read_size) {
  RequestParser parser(kLargestBody);
  std::vector<std::string> requests;
  std::string input;
  for (Choices reads(stream); !reads.rest().empty();) {
    input += reads.Bytes(read_size);
    for (RequestParser::Stage stage = parser.Feed(input);; stage = parser.Feed(input)) {
      if (stage == RequestParser::Stage::kFailed) return requests;
      if (stage == RequestParser::Stage::kWhole) {
        requests.push_back(Describe(parser.Take()));
      } else if (stage != RequestParser::Stage::kHeadRead) {
        break;
      }
    }
  }
  return requests;
}

}  // namespace

std::vector<std::string> Seeds() {
  // The first byte is the size of a read.
  return {
      "\1POST /mcp HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n{}GET /mcp?a HTTP/1.1\r\nHost: "
      "a\r\nA:\r\nA: b\r\n\r\n",
      "\7POST /mcp HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: "
      "chunked\r\n\r\n1;a=b\r\n{\r\n1\r\n}\r\n0\r\n\r\nGET / HTTP/1.0\r\n\r\n",
      "\3GET /mcp HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: h2c\r\nContent-Length: "
      "1\r\n\r\n1"};
}

void Exercise(std::string_view input) {
  Choices choices(input);
  const size_t read_size = choices.Below(16) + 1;
  const std::string_view stream = choices.Bytes(RequestParser::kLargestHead);
  UNDERSTUDY_CHECK(RequestsIn(stream, read_size) == RequestsIn(stream, stream.size()));
}

}  // namespace understudy::fuzz
