// Who can reach the admin socket, and that no trouble with it harms the session.
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <list>
#include <memory>

#include "shells/testing/e2e/admin_fixture.h"

namespace understudy::test {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

// A socket whose peer sees another user, or null if we may not become one. It is opened with our
// own rights to files, so that only the check of the peer can refuse it.
std::unique_ptr<RawSocket> SocketOfAnotherUser(RawSocket::Role role, const std::string& path) {
  const uid_t self = geteuid();
  if (seteuid(self + 1) != 0) return nullptr;
  setfsuid(self);
  auto socket = std::make_unique<RawSocket>(role, path);
  EXPECT_EQ(seteuid(self), 0);
  return socket;
}

class AdminAccessTest : public AdminTest {
 protected:
  void ExpectServesWithoutAdmin(const std::string& reason, const Words& options = {}) {
    Session& session = Start(options);
    session.AwaitStderr("going on without the admin service");
    EXPECT_THAT(session.Stderr(), HasSubstr(reason));
    EXPECT_TRUE(Succeeded(session.Call("write")));
  }

  static void AwaitOneThread(Session& session) {
    WaitUntil("one thread is left", [&] { return ThreadsOf(session) == 1; });
  }
};

TEST_F(AdminAccessTest, TheFolderAndSocketArePrivateAndTheSocketGoesWithTheSession) {
  Session& session = Start();
  EXPECT_EQ(fs::status(runtime_folder()).permissions(), fs::perms(0700));
  EXPECT_EQ(fs::status(SocketOf(session)).permissions(), fs::perms(0600));
  session.CloseInput();
  EXPECT_EQ(session.AwaitExit(), 0);
  EXPECT_TRUE(fs::is_empty(runtime_folder()));
}

TEST_F(AdminAccessTest, AnOpenFolderIsClosed) {
  fs::create_directory(runtime_folder());
  fs::permissions(runtime_folder(), fs::perms(0777));
  Start();
  EXPECT_EQ(fs::status(runtime_folder()).permissions(), fs::perms(0700));
}

TEST_F(AdminAccessTest, ALinkIsRefusedByInstancesAndCommands) {
  folder().MakeFolder("elsewhere");
  fs::create_directory_symlink(folder().Path("elsewhere"), runtime_folder());
  ExpectServesWithoutAdmin("is a link");
  EXPECT_TRUE(fs::is_empty(folder().Path("elsewhere")));
  const Outcome outcome = Operate({"ps"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("is a link"));
}

TEST_F(AdminAccessTest, AnotherUsersFolderIsRefused) {
  fs::create_directory(runtime_folder());
  if (chown(runtime_folder().c_str(), geteuid() + 1, getegid()) != 0) {
    GTEST_SKIP() << "only root can give a folder away";
  }
  ExpectServesWithoutAdmin("is another user's");
}

TEST_F(AdminAccessTest, AnInstanceHangsUpOnAnotherUser) {
  Session& session = Start();
  const auto stranger = SocketOfAnotherUser(RawSocket::Role::kConnect, SocketOf(session));
  if (!stranger) GTEST_SKIP() << "only root can become another user";
  ASSERT_TRUE(stranger->is_open());
  // Connections are accepted in order, so the stranger's has been judged by now.
  EXPECT_THAT(Output({"status"}), HasSubstr("serving"));
  EXPECT_TRUE(stranger->PeerHasClosed());
}

TEST_F(AdminAccessTest, ACommandRefusesAnotherUsersSocket) {
  const auto stranger = SocketOfAnotherUser(RawSocket::Role::kListen, folder().Path("admin"));
  if (!stranger) GTEST_SKIP() << "only root can become another user";
  ASSERT_TRUE(stranger->is_open());
  const Outcome outcome = Operate({"status", "./admin"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("belongs to another user"));
}

TEST_F(AdminAccessTest, APathThatIsTooLongIsReported) {
  ExpectServesWithoutAdmin("too long", {"--admin-socket", std::string(120, 'x')});
}

TEST_F(AdminAccessTest, ASocketThatCannotBeMadeIsReported) {
  ExpectServesWithoutAdmin("absent/", {"--admin-socket", "absent/admin"});
}

TEST_F(AdminAccessTest, AStaleSocketIsReplaced) {
  LeaveDeadSocket(folder().Path("admin"));
  Session& session = Start({"--admin-socket", "admin"});
  EXPECT_EQ(JsonAt(Output({"status", "./admin", "--json"}), "pid"), PidOf(session));
}

TEST_F(AdminAccessTest, NeitherALiveSocketNorAFileIsReplaced) {
  Session& owner = Start({"--admin-socket", "admin"});
  ExpectServesWithoutAdmin("in use", {"--admin-socket", "admin"});
  EXPECT_EQ(JsonAt(Output({"status", "./admin", "--json"}), "pid"), PidOf(owner));
  folder().Write("notes", "precious");
  ExpectServesWithoutAdmin("no socket", {"--admin-socket", "notes"});
  EXPECT_EQ(folder().Read("notes"), "precious");
}

TEST_F(AdminAccessTest, NoAdminMakesNothing) {
  Start({"--no-admin"});
  EXPECT_FALSE(fs::exists(runtime_folder()));
}

TEST_F(AdminAccessTest, GarbageEndsOnlyItsConnection) {
  Session& session = Start();
  const RawSocket visitor(RawSocket::Role::kConnect, SocketOf(session));
  visitor.Send("This is not HTTP/2, nor anything like it.\n");
  WaitUntil("the connection is closed", [&] { return visitor.PeerHasClosed(); });
  AwaitOneThread(session);
  EXPECT_TRUE(Succeeded(session.Call("write")));
  EXPECT_THAT(Output({"status"}), HasSubstr("serving"));
}

TEST_F(AdminAccessTest, SilentConnectionsKeepNobodyOutAndNoThreadAlive) {
  Session& session = Start();
  std::list<RawSocket> visitors;
  WaitUntil("the oldest connection makes room", [&] {
    visitors.emplace_back(RawSocket::Role::kConnect, SocketOf(session));
    if (!visitors.back().is_open()) visitors.pop_back();
    return visitors.front().PeerHasClosed();
  });
  AwaitOneThread(session);
  AwaitOutput({"status"}, "serving");
  AwaitOneThread(session);
  EXPECT_TRUE(Succeeded(session.Call("write")));
}

TEST_F(AdminAccessTest, AConnectionThatStallsInItsGreetingDoesNotHoldUpTheExit) {
  Session& session = Start();
  const RawSocket visitor(RawSocket::Role::kConnect, SocketOf(session));
  visitor.Send("PRI * HTTP");
  WaitUntil("gRPC starts", [&] { return ThreadsOf(session) > 1; });
  session.CloseInput();
  EXPECT_EQ(session.AwaitExit(), 0);
}

TEST_F(AdminAccessTest, GrpcStopsWhenUnusedAndStartsAgain) {
  Session& session = Start();
  AwaitOneThread(session);
  for (int visit = 0; visit < 2; ++visit) {
    EXPECT_THAT(Output({"status"}), HasSubstr("serving"));
    AwaitOneThread(session);
  }
}

}  // namespace
}  // namespace understudy::test
