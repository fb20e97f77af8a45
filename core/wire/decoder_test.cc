#include "core/wire/decoder.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/base/variants.h"

namespace understudy {
namespace {

Line FromClient(std::string_view text) { return Decoder(Decoder::Source::kClient).Decode(text); }
Line FromWorker(std::string_view text) { return Decoder(Decoder::Source::kWorker).Decode(text); }

std::string Request(std::string_view params) {
  return Cat(R"({"jsonrpc":"2.0","method":"m","params":)", params, R"(,"id":7})");
}

TEST(Decoder, ReadsTheEnvelopeOfACall) {
  const Frame frame = std::get<Frame>(
      FromClient(
          R"({"params": {"arguments":{"name":"inner"}, "name":"echo",)"
          R"("_meta":{"progressToken":"p"} } , "method":"tools\/call","id":3,"jsonrpc":"2.0"})")
          .content);
  EXPECT_EQ(frame->kind, FrameKind::kRequest);
  EXPECT_EQ(frame->method, Method::kToolsCall);
  EXPECT_EQ(frame->tool, "echo");
  EXPECT_EQ(frame->id_text.text(), "3");
  EXPECT_EQ(frame->meta.text(), R"({"progressToken":"p"})");
  EXPECT_EQ(frame->progress_token.text(), R"("p")");
}

TEST(Decoder, OnlyTheBodyThatTheReceiverReadsNamesTheTool) {
  const auto call = [](std::string_view members) {
    return std::get<Frame>(
        FromClient(Cat(R"({"jsonrpc":"2.0","id":1,"method":"tools/call",)", members, "}")).content);
  };
  EXPECT_EQ(call(R"("params":{"name":"write"},"result":{"name":"read"})")->tool, "write");
  const Frame repeated = call(R"("params":{"name":"read","task":{}},"params":{})");
  EXPECT_EQ(repeated->tool, "");
  EXPECT_FALSE(repeated->task);
}

TEST(Decoder, IdsDifferByTypeButNotBySpelling) {
  const auto id = [](std::string_view text) { return RequestId(JsonView(text)); };
  EXPECT_NE(id("1"), id(R"("1")"));
  EXPECT_NE(id("9007199254740993"), id("9007199254740992"));
  EXPECT_EQ(id("1.0"), id("1"));
  EXPECT_EQ(id(R"("\u00e9")"), id("\"\u00e9\""));
}

TEST(Decoder, PassesScalarsThatParsersWouldChange) {
  const std::string text = Request(R"([1.10,1e400,123456789012345678901234567890,"\ud83d"])");
  EXPECT_EQ(std::get<Frame>(FromClient(text).content).text().view(), text);
}

TEST(Decoder, RefusesBrokenJsonFromTheClientAtAnyDepth) {
  for (const char* params : {R"({"a":tru})", "[01]", "[1,]", R"({"a":"b":1})", R"(["\x"])", "[1 2]",
                             R"({"a":[})", "NaN", "{}}"}) {
    EXPECT_FALSE(std::get<Malformed>(FromClient(Request(params)).content).is_json) << params;
  }
}

TEST(Decoder, TellsJsonThatIsNotJsonRpc) {
  for (const char* text :
       {"42", "[]", R"({"level":30})", R"({"jsonrpc":"2.0","id":null,"method":"m"})"}) {
    EXPECT_TRUE(std::get<Malformed>(FromClient(text).content).is_json) << text;
  }
  EXPECT_EQ(std::get<Malformed>(FromClient(R"({"id":4,"method":"m"})").content).id_text, "4");
}

TEST(Decoder, LetsAWorkersNanPass) {
  EXPECT_TRUE(Is<Frame>(FromWorker(R"({"jsonrpc":"2.0","id":1,"result":{"x":NaN}})").content));
}

TEST(Decoder, StripsTheMarkAndRepairsUtf8) {
  const Line line = FromClient(Cat(kByteOrderMark, Request("[\"caf\xE9\"]")));
  EXPECT_EQ(std::get<Frame>(line.content).text().view(), Request("[\"caf\uFFFD\"]"));
}

TEST(Decoder, FindsAGluedResponseButNoQuotedRequest) {
  const Line line = FromWorker(R"(Loading "{..."{"jsonrpc":"2.0","id":1,"result":{"t":"\"}"}})");
  EXPECT_EQ(std::get<Glued>(line.content).response->id_text.text(), "1");
  EXPECT_TRUE(Is<Malformed>(FromWorker("got " + Request("{}")).content));
}

TEST(Decoder, RefusesOnlyWhatIsDeeperThanTheLimit) {
  const auto nested = [](size_t depth) {
    return Request(std::string(depth - 1, '[') + std::string(depth - 1, ']'));
  };
  EXPECT_TRUE(Is<Frame>(FromClient(nested(kMaxDepth)).content));
  const Line deep = FromClient(nested(kMaxDepth + 1));
  EXPECT_EQ(std::get<Frame>(std::get<Oversize>(deep.content).outline)->id_text.text(), "7");
}

TEST(Decoder, WhatIsCutShortOrBadlyEscapedIsNoJsonHoweverDeep) {
  const std::string open(kMaxDepth, '[');
  for (const std::string& text :
       {open + "[", Request(open + R"("\q")" + std::string(kMaxDepth, ']'))}) {
    EXPECT_FALSE(std::get<Malformed>(FromClient(text).content).is_json);
  }
}

TEST(Decoder, OfARepeatedMetaOnlyTheLastCounts) {
  const Frame frame = std::get<Frame>(
      FromClient(Request(R"({"_meta":{"progressToken":1},"_m\u0065ta" : {} })")).content);
  EXPECT_EQ(frame->meta.text(), "{}");
  EXPECT_FALSE(frame->progress_token);
}

TEST(Decoder, SplitsABatch) {
  const Batch batch = std::get<Batch>(FromClient("[ " + Request("{}") + " , 1]").content);
  ASSERT_EQ(batch.members.size(), 2U);
  EXPECT_EQ(std::get<Frame>(batch.members[0]).text().view(), Request("{}"));
  EXPECT_TRUE(Is<Malformed>(batch.members[1]));
}

}  // namespace
}  // namespace understudy
