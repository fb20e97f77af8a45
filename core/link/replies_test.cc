#include "core/link/replies.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy::link {
namespace {

using Fate = event::RequestFailed::Fate;

TEST(Replies, OnlyAReplyThatProvesItSaysThatACallNeverStarted) {
  const auto error = [](std::string_view id, int code, std::string_view message) {
    return Cat(R"({"jsonrpc":"2.0","id":)", id, R"(,"error":{"code":)", code, R"(,"message":")",
               message, "\"}}");
  };
  const auto fate = [](int status, std::string body,
                       bool had_session = true) -> std::optional<Fate> {
    const auto verdict = JudgeReply({{status, std::move(body)}, had_session},
                                    Reread(ComposeRequest("1", Method::kToolsCall, {})));
    const auto* failed = std::get_if<event::RequestFailed>(&verdict);
    return failed != nullptr ? std::optional(failed->fate) : std::nullopt;
  };
  EXPECT_EQ(fate(404, "not found"), Fate::kSessionUnknown);
  EXPECT_EQ(fate(404, error(R"("server-error")", -32600, "gone")), Fate::kSessionUnknown);
  EXPECT_EQ(fate(400, error("null", -32000, "Bad Request: Server not initialized")),
            Fate::kSessionUnknown);
  EXPECT_EQ(fate(400, error("1", -32000, "No valid session ID provided")), Fate::kSessionUnknown);
  EXPECT_EQ(fate(404, "not found", /*had_session=*/false), Fate::kRefused);
  EXPECT_EQ(fate(404, error("1", -32601, "no such method")), std::nullopt);
  EXPECT_EQ(fate(400, error("1", -32602, "no such training session")), std::nullopt);
  EXPECT_EQ(fate(400, error("1", -32020, "mismatch")), Fate::kStaleHeaders);
  EXPECT_EQ(fate(400, error("1", -32000, "Saved, but the checkout session could not be made")),
            std::nullopt);
  EXPECT_EQ(fate(400, error("1", -32000, "Checkout session not found")), std::nullopt);
  EXPECT_EQ(fate(400, R"({"error":"session_date must be in the future"})"), Fate::kRefused);
  EXPECT_EQ(fate(400, "Invalid or missing session ID"), Fate::kSessionUnknown);
  EXPECT_EQ(fate(429, ""), Fate::kThrottled);
  EXPECT_EQ(fate(429, error("null", -32000, "slow down")), Fate::kThrottled);
  EXPECT_EQ(fate(429, error("1", -32603, "order placed; the mailer is busy")), std::nullopt);
  EXPECT_EQ(fate(511, "<html>"), Fate::kRefused);
  EXPECT_EQ(fate(402, ""), Fate::kRefused);
  EXPECT_EQ(fate(408, ""), Fate::kRefused);
  EXPECT_EQ(fate(503, error("null", -32000, "no session store")), Fate::kCut);
}

TEST(Replies, TheGistOfAPageIsItsTitle) {
  EXPECT_EQ(GistOf("<html><head><TITLE> Sign in </TITLE><script>x</script>"), "Sign in");
  EXPECT_EQ(GistOf(R"({"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"full"}})"), "full");
  EXPECT_EQ(GistOf(" busy "), "busy");
}

}  // namespace
}  // namespace understudy::link
