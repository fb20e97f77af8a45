// State that lives in a worker: the journal restores it, a pin protects it, and its loss is told.
#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::ElementsAre;

class SessionStateTest : public EndToEndTest {
 protected:
  Session& StartWatching(const Words& options = {}) {
    Save("version=v1");
    return Start(Words{"--watch", "code"} + options, {"source=code"});
  }

  void Save(const std::string& code) { folder().Replace("code", code); }

  Words CallsOfLatestWorker() const {
    Words calls = LogOf(Workers().back());
    std::erase_if(calls, [](const std::string& entry) { return !entry.starts_with("call "); });
    return calls;
  }

  void ExpectPinned(Session& session) {
    Save("version=v2");
    const std::string response = session.Call("write");
    EXPECT_EQ(Reported(response, "version"), "v1");
    EXPECT_NE(NoticeOf(response), "");
  }
};

TEST_F(SessionStateTest, TheJournalCrossesCrashesAndRollovers) {
  Session& session = StartWatching();
  session.Call("open", "first");
  session.Call("open", "second");
  CrashWorker(session);
  EXPECT_EQ(Reported(session.Call("write", "a"), "project"), "second");
  Save("version=v2");
  EXPECT_EQ(Reported(session.Call("write", "b"), "version"), "v2");
  EXPECT_THAT(CallsOfLatestWorker(), ElementsAre("call open second", "call write b"));
}

TEST_F(SessionStateTest, AnOptionJournalsByKeyAndARepeatGoesLast) {
  Session& session = StartWatching({"--journal", "select=/params/arguments/tag"});
  for (const char* tag : {"a", "b", "a"}) session.Call("select", tag);
  Save("version=v2");
  session.Call("write", "c");
  EXPECT_THAT(CallsOfLatestWorker(), ElementsAre("call select b", "call select a", "call write c"));
}

TEST_F(SessionStateTest, AnErrorResultIsNotJournaled) {
  Session& session = StartWatching();
  session.Call("open", "good");
  session.Call("open", "bad", {"fail"});
  Save("version=v2");
  EXPECT_EQ(Reported(session.Call("write"), "project"), "good");
}

TEST_F(SessionStateTest, ACandidateThatCannotRestoreTheJournalIsRejected) {
  Session& session = StartWatching({"--stateless"});
  session.Call("open", "once", {"fail_if_repeated"});
  Save("version=v2");
  const std::string response = session.Call("write");
  EXPECT_EQ(Reported(response, "version"), "v1");
  EXPECT_EQ(Reported(response, "project"), "once");
  EXPECT_NE(NoticeOf(response), "");
}

TEST_F(SessionStateTest, AJournalThatCannotBeRestoredAfterACrashIsLostState) {
  Session& session = StartWatching();
  session.Call("open", "once", {"fail_if_repeated"});
  CrashWorker(session);
  EXPECT_EQ(FailureOf(session.Call("write", "a")), "not_started/state_lost");
  EXPECT_EQ(Runs("write", "a"), 0);
  EXPECT_TRUE(Succeeded(session.Call("write", "a")));
}

TEST_F(SessionStateTest, APinnedSessionRefusesARollover) {
  Session& session = StartWatching();
  session.Call("pin", "a");
  ExpectPinned(session);
}

TEST_F(SessionStateTest, AnOptionPins) {
  Session& session = StartWatching({"--pin", "select"});
  session.Call("select", "a");
  ExpectPinned(session);
}

TEST_F(SessionStateTest, AnAbsentJournalKeyPins) {
  Session& session = StartWatching({"--journal", "select=/params/arguments/absent"});
  session.Call("select", "a");
  ExpectPinned(session);
}

TEST_F(SessionStateTest, WhenPinnedStateDiesTheModelIsToldAndTheSessionGoesOn) {
  Session& session = StartWatching();
  session.Call("pin", "a");
  CrashWorker(session);
  EXPECT_EQ(FailureOf(session.Call("write", "told")), "not_started/state_lost");
  EXPECT_EQ(Runs("write", "told"), 0);
  Save("version=v2");
  EXPECT_EQ(Reported(session.Call("write", "told"), "version"), "v2");
}

}  // namespace
}  // namespace understudy::test
