#include <gmock/gmock.h>

#include <random>

#include "core/base/ids.h"
#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/hub/streams.h"
#include "core/hub/switchboard.h"
#include "core/wire/decoder.h"

namespace understudy::hub {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Line LineWith(std::string_view members) {
  return Decoder(Decoder::Source::kWorker).Decode(Cat(R"({"jsonrpc":"2.0",)", members, "}"));
}
Frame MessageWith(std::string_view members) { return std::get<Frame>(LineWith(members).content); }

// Clients that choose the same few ids and tokens, before a server that says things of every
// request that it has ever seen. Each message bears the mark of the request that it is about.
class SameIds {
 public:
  explicit SameIds(uint32_t seed) : random_(seed) {}

  void Act() {
    const size_t choice = random_() % 8;
    if (calls_.empty() || choice < 2) return Call();
    if (choice == 2) return HangUp();
    Say();
  }
  size_t delivered() const { return delivered_; }

 private:
  struct Made {
    std::string id;
    std::string token;
    bool listens;
    Frame sent;
    bool is_open = true;
  };

  std::string AnyName() {
    return std::array{"1", "2", R"("1")", R"("c1")", R"("c2")"}.at(random_() % 5);
  }

  void Call() {
    const std::string id = AnyName();
    const std::string token = random_() % 2 == 0 ? AnyName() : "";
    const bool listens = random_() % 3 == 0;
    const Frame request = MessageWith(
        Cat(R"("id":)", id, R"(,"method":")", listens ? "subscriptions/listen" : "tools/call",
            R"(","params":{"_meta":{)", token.empty() ? "" : R"("progressToken":)" + token, "}}"));
    calls_.push_back(
        {id, token, listens, Reread(switchboard_.Connect(ExchangeId{calls_.size() + 1}, request))});
  }

  void HangUp() {
    const size_t at = random_() % calls_.size();
    const std::optional<SharedText> cancellation = switchboard_.HangUp(ExchangeId{at + 1});
    ASSERT_EQ(cancellation.has_value(), std::exchange(calls_[at].is_open, false));
    if (cancellation) {
      EXPECT_EQ(Reread(*cancellation)->body["requestId"].text(), calls_[at].sent->id_text.text());
    }
  }

  static std::string Saying(size_t kind, std::string_view id, std::string_view token, size_t mark) {
    if (kind == 0) return Cat(R"("id":)", id, R"(,"result":{"mark":)", mark, "}");
    if (kind == 1)
      return Cat(R"("method":"notifications/progress","params":{"progress":1,"progressToken":)",
                 token, R"(,"mark":)", mark, "}");
    if (kind == 2)
      return Cat(
          R"("method":"notifications/tools/list_changed","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":)",
          id, R"(},"mark":)", mark, "}");
    if (kind == 3) return Cat(R"("id":)", id, R"(,"method":"roots/list")");
    return R"("method":"notifications/message","params":{"level":"info","data":"private"})";
  }

  void Say() {
    const size_t at = random_() % calls_.size();
    const size_t kind = random_() % 5;
    Made& call = calls_[at];
    const std::string_view id = call.sent->id_text.text();
    const auto routed = switchboard_.Route(MessageWith(
        Saying(kind, id, call.token.empty() ? id : call.sent->progress_token.text(), at)));
    const bool was_asked_for =
        kind == 0 || (kind == 1 && !call.token.empty()) || (kind == 2 && call.listens);
    ASSERT_EQ(routed.has_value(), call.is_open && was_asked_for);
    if (!routed) return;
    EXPECT_EQ(routed->caller, ExchangeId{at + 1});
    EXPECT_EQ(routed->line.view(), LineWith(Saying(kind, call.id, call.token, at)).text.view());
    EXPECT_EQ(routed->is_last, kind == 0);
    call.is_open = kind != 0;
    ++delivered_;
  }

  std::mt19937 random_;
  Switchboard switchboard_;
  std::vector<Made> calls_;
  size_t delivered_ = 0;
};

TEST(Switchboard, EachCallerGetsAllThatItAskedForAndNothingElse) {
  size_t delivered = 0;
  for (uint32_t seed = 0; seed < 500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    SameIds server(seed);
    for (int turn = 0; turn < 100; ++turn) server.Act();
    delivered += server.delivered();
  }
  EXPECT_GT(delivered, 1000);
}

TEST(Switchboard, ARepeatedMemberDoesNotCarryAnotherCallersName) {
  const Frame request = MessageWith(
      R"("id":1,"method":"tools/call","params":{"_meta":{"progressToken":"c1","progressToken":"c1"}})");
  EXPECT_THAT(std::string(Switchboard().Connect(ExchangeId{2}, request).view()),
              testing::Not(testing::HasSubstr("c1")));
}

class StreamsTest : public testing::Test {
 protected:
  bool Call(uint64_t exchange, int id) {
    out_.Open(ExchangeId{exchange}, {});
    return streams_.OnRequests(
        ExchangeId{exchange},
        {MessageWith(Cat(R"("id":)", id,
                         R"(,"method":"tools/call","params":{"_meta":{"progressToken":)", id,
                         "}}"))});
  }
  void Get(uint64_t exchange, std::string_view last_event_id) {
    out_.Open(ExchangeId{exchange}, {});
    streams_.OnGet(ExchangeId{exchange}, last_event_id);
  }
  void Answer(int id) { streams_.OnLine(LineWith(Cat(R"("id":)", id, R"(,"result":{})"))); }
  void Progress(int token) {
    streams_.OnLine(
        LineWith(Cat(R"("method":"notifications/progress","params":{"progress":1,"progressToken":)",
                     token, "}")));
  }

  // Such as "1 event progress".
  std::vector<std::string> Delivered() {
    std::vector<std::string> described;
    const auto describe = [&](ExchangeId to, std::string_view kind, const SharedText& line) {
      last_line_ = line;
      described.push_back(Cat(NumberOf(to), " ", kind));
      if (line.size() > 0) described.back() += Reread(line).is_response() ? " answer" : " message";
    };
    for (const Action& action : out_.Take()) {
      Match(
          action,
          [&](const Respond& respond) {
            describe(respond.to, respond.response.status == 204 ? "nothing more" : "json",
                     respond.response.body);
          },
          [&](const SendEvent& event) {
            if (!event.id.empty()) last_event_id_ = event.id;
            describe(event.to, "event", event.line);
          },
          [&](EndStream end) { describe(end.to, "end", {}); },
          [&](const auto&) { described.emplace_back("something else"); });
    }
    return described;
  }

  Outbox out_;
  Streams streams_{out_, "here", -1};
  std::string last_event_id_;
  SharedText last_line_;
};

TEST_F(StreamsTest, AnAnswerIsPlainJsonUnlessSomethingComesFirst) {
  Call(1, 7);
  Call(2, 8);
  EXPECT_FALSE(Call(3, 7));
  Progress(7);
  Answer(8);
  Answer(7);
  EXPECT_THAT(Delivered(),
              ElementsAre("1 event message", "2 json answer", "1 event answer", "1 end"));
  EXPECT_FALSE(streams_.has_calls() || streams_.has_connections());
}

TEST_F(StreamsTest, AResumedStreamGetsWhatItMissedAndNothingOfAnother) {
  Call(1, 7);
  Progress(7);
  Delivered();
  const std::string resume_from = last_event_id_;
  streams_.OnHangUp(ExchangeId{1});
  Call(2, 8);
  Progress(7);
  Progress(8);
  Answer(7);
  EXPECT_THAT(Delivered(), ElementsAre("2 event message"));
  Get(3, resume_from);
  EXPECT_THAT(Delivered(), ElementsAre("3 event message", "3 event answer", "3 end"));
}

TEST_F(StreamsTest, AnAnswerThatHasLeftTheBufferOrWasAnotherReplicasIsLost) {
  streams_.AllowEmptyEvents();
  Call(1, 7);
  streams_.OnSlow(ExchangeId{1});
  EXPECT_THAT(Delivered(), ElementsAre("1 event"));
  Outbox elsewhere;
  elsewhere.Open(ExchangeId{1}, {});
  Streams there(elsewhere, "there", -1);
  there.OnGet(ExchangeId{1}, last_event_id_);
  EXPECT_THAT(std::string(std::get<SendEvent>(elsewhere.Take().at(0)).line.view()),
              testing::HasSubstr("was lost"));
  streams_.OnHangUp(ExchangeId{1});
  Answer(7);
  for (size_t count = 0; count < Streams::kMostEventsKept; ++count) Progress(9);
  Get(2, last_event_id_);
  EXPECT_THAT(Delivered(), ElementsAre("2 event answer", "2 end"));
  Get(3, last_event_id_);
  EXPECT_THAT(Delivered(), ElementsAre("3 nothing more"));
}

TEST_F(StreamsTest, ACancelledCallsStreamEndsAndItsAnswerIsNotLost) {
  streams_.AllowEmptyEvents();
  Call(1, 7);
  streams_.OnSlow(ExchangeId{1});
  streams_.OnCancelled(RequestId(JsonView("7")));
  Answer(7);
  EXPECT_THAT(Delivered(), ElementsAre("1 event", "1 end"));
  Get(2, last_event_id_);
  EXPECT_THAT(Delivered(), ElementsAre("2 nothing more"));
}

TEST_F(StreamsTest, AnOlderClientGetsNoEventWithoutAMessage) {
  Call(1, 7);
  streams_.OnSlow(ExchangeId{1});
  Delivered();
  EXPECT_THAT(last_event_id_, IsEmpty());
}

TEST_F(StreamsTest, SeveralMayListenAndEachMessageGoesOnOne) {
  Get(1, "");
  Progress(9);
  EXPECT_THAT(Delivered(), ElementsAre("1 event", "1 event message"));
  const std::string of_the_first = last_event_id_;
  Get(2, "");
  Progress(9);
  EXPECT_THAT(Delivered(), ElementsAre("2 event", "2 event message"));
  streams_.OnHangUp(ExchangeId{1});
  Get(3, of_the_first);
  EXPECT_THAT(Delivered(), ElementsAre("3 event"));
}

TEST_F(StreamsTest, OnlyTheReplicaThatAskedTakesTheAnswer) {
  streams_.OnLine(LineWith(R"("id":4,"method":"roots/list")"));
  Get(1, "");
  EXPECT_THAT(Delivered(), ElementsAre("1 event", "1 event message"));
  const Frame answer =
      MessageWith(Cat(R"("id":)", Reread(last_line_)->id_text.text(), R"(,"result":{})"));
  EXPECT_EQ(Reread(streams_.ForSession(answer).value())->id_text.text(), "4");
  EXPECT_FALSE(Streams(out_, "there", -1).ForSession(answer));
}

}  // namespace
}  // namespace understudy::hub
