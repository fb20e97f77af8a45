#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/http/admission.h"
#include "core/http/body_reader.h"
#include "core/http/headers.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

using testing::ElementsAre;

Frame FrameOf(std::string_view members) {
  return Reread(SharedText(Cat(R"({"jsonrpc":"2.0","id":1,)", members, "}")));
}

std::vector<std::string> ReadAll(BodyReader& reader, std::string_view body, size_t piece) {
  std::vector<std::string> lines;
  const auto keep = [&](const std::vector<RawLine>& raws) {
    for (const RawLine& raw : raws)
      lines.push_back(Cat(raw.oversize ? "oversize " : "", raw.bytes.view()));
  };
  for (size_t at = 0; at < body.size(); at += piece) keep(reader.Feed(body.substr(at, piece)));
  keep(reader.Finish());
  return lines;
}

TEST(BodyReader, AnEventStreamReadsTheSameInPiecesOfAnySize) {
  const std::string body =
      "\xEF\xBB\xBF: hello\r\nid: 1\r\nretry: 500\r\ndata:\r\n\r\nevent: message\rdata: "
      "{\rdata:}\r\revent: other\ndata: no\n\nid: 2\ndata:[]\n\nid: 3\n";
  for (size_t piece = 1; piece <= body.size(); ++piece) {
    BodyReader reader(BodyReader::Format::kEvents, Kibibytes(1));
    EXPECT_THAT(ReadAll(reader, body, piece), ElementsAre("{ }", "[]")) << piece;
    EXPECT_EQ(reader.last_event_id(), "2");
    EXPECT_EQ(reader.retry(), 500ms);
  }
}

TEST(BodyReader, JsonBecomesOneLineAndWhatIsOverTheLimitAnOutline) {
  BodyReader json(BodyReader::Format::kJson, Kibibytes(1));
  EXPECT_THAT(ReadAll(json, "{\r\n\"a\": 1\n}", 3), ElementsAre(R"({ "a": 1 })"));
  BodyReader events(BodyReader::Format::kEvents, Kibibytes(1));
  EXPECT_THAT(
      ReadAll(events,
              Cat(R"(data: {"jsonrpc":"2.0","id":7,"result":{"a":")", std::string(5000, 'x'),
                  "\"}}\n\ndata: 1\n\n"),
              100),
      ElementsAre(testing::AllOf(testing::StartsWith("oversize"), testing::HasSubstr(R"("id":7)")),
                  "1"));
}

TEST(Headers, WhatAHeaderCannotCarryIsEncoded) {
  EXPECT_EQ(EncodeHeaderValue("us west"), "us west");
  for (const char* text : {"caf\xC3\xA9", " padded", "a\r\nb: c", "=?base64?eA==?="}) {
    EXPECT_THAT(EncodeHeaderValue(text), testing::MatchesRegex(R"(=\?base64\?[A-Za-z0-9+/=]+\?=)"));
    EXPECT_EQ(DecodeHeaderValue(EncodeHeaderValue(text)), text);
  }
  EXPECT_EQ(DecodeHeaderValue("=?base64?!!!!?="), std::nullopt);
}

TEST(Headers, ArgumentsAreMirroredAndToolsWithInvalidWishesNamed) {
  ToolHeaders headers;
  EXPECT_THAT(
      headers.Learn(
          FrameOf(
              R"("result":{"tools":[)"
              R"({"name":"good","inputSchema":{"properties":{"a":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}},"b":{"type":"string","x-mcp-header":"B"}}}},)"
              R"({"name":"twice","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}}},)"
              R"({"name":"float","inputSchema":{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}},)"
              R"({"name":"hidden","inputSchema":{"properties":{"a":{"items":{"type":"string","x-mcp-header":"A"}}}}}]})")
              ->body["tools"]),
      ElementsAre("twice", "float", "hidden"));
  EXPECT_THAT(
      headers.Mirror(FrameOf(
          R"("method":"tools/call","params":{"name":"good","arguments":{"a":{"n":42.0},"b":null}})")),
      ElementsAre(Header{"Mcp-Method", "tools/call"}, Header{"Mcp-Name", "good"},
                  Header{"Mcp-Param-N", "42"}));
}

TEST(Admission, AModernRequestsHeadersMustAgreeWithItsBody) {
  const Frame call = FrameOf(
      R"("method":"tools/call","params":{"name":"é","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}})");
  const HeaderMap right{{"mcp-protocol-version", "2026-07-28"},
                        {"mcp-method", "tools/call"},
                        {"mcp-name", "=?base64?w6k=?="}};
  EXPECT_FALSE(CheckModernRequest(call, right, {}));
  for (const auto& [name, value] : right) {
    HeaderMap wrong = right;
    wrong[name] = "other";
    EXPECT_EQ(CheckModernRequest(call, wrong, {}).value().code, kHeaderMismatch) << name;
    wrong.erase(name);
    EXPECT_EQ(CheckModernRequest(call, wrong, {}).value().code, kHeaderMismatch) << name;
  }
}

}  // namespace
}  // namespace understudy
