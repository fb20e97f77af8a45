// The admin service, through a real gRPC channel.
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <sys/stat.h>

#include <csignal>
#include <future>

#include "proto/admin.grpc.pb.h"
#include "proto/health.grpc.pb.h"
#include "shells/testing/e2e/admin_fixture.h"

namespace understudy::test {
namespace {

using grpc::health::v1::Health;
using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using Response = v1::RolloverResponse;

// Makes a hang a failure.
struct Context : grpc::ClientContext {
  Context() { set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(5)); }
};

template <typename Request>
Request Spanning(v1::Span span) {
  Request request;
  request.set_span(span);
  return request;
}

// Adds what it reads to `seen`, up to the first item that `is_last` accepts.
template <typename Item, typename Predicate>
bool ReadUntil(grpc::ClientReader<Item>& reader, std::vector<Item>& seen, Predicate is_last) {
  for (Item item; reader.Read(&item);) {
    if (is_last(seen.emplace_back(item))) return true;
  }
  return false;
}

template <typename Item>
std::vector<Item> ReadAll(grpc::ClientReader<Item>& reader) {
  std::vector<Item> seen;
  ReadUntil(reader, seen, [](const Item&) { return false; });
  EXPECT_TRUE(reader.Finish().ok());
  return seen;
}

MATCHER_P(HasKind, kind, "") { return arg.kind() == kind; }

class AdminServiceTest : public AdminTest {
 protected:
  Session& Observe(Session& session) {
    channel_ = grpc::CreateChannel("unix:" + SocketOf(session), grpc::InsecureChannelCredentials());
    admin_ = v1::Admin::NewStub(channel_);
    return session;
  }

  v1::Status Status() {
    Context context;
    v1::Status status;
    const grpc::Status result = admin_->GetStatus(&context, {}, &status);
    if (!result.ok()) throw std::runtime_error("GetStatus failed: " + result.error_message());
    return status;
  }

  v1::Status AwaitStatus(const std::function<bool(const v1::Status&)>& is_wanted) {
    v1::Status status;
    WaitUntil("the status is as wanted", [&] { return is_wanted(status = Status()); });
    return status;
  }

  // The outcome is unspecified if the RPC failed.
  Response Rollover(bool force = false) {
    Context context;
    v1::RolloverRequest request;
    request.set_force(force);
    Response response;
    return admin_->Rollover(&context, request, &response).ok() ? response : Response();
  }

  std::future<Response> BeginRollover() {
    return std::async(std::launch::async, [this] { return Rollover(); });
  }

  std::vector<v1::LifecycleEvent> PastEvents() {
    Context context;
    return ReadAll(
        *admin_->WatchEvents(&context, Spanning<v1::WatchEventsRequest>(v1::SPAN_HISTORY_ONLY)));
  }

  std::vector<v1::LogLine> PastLines() {
    Context context;
    return ReadAll(*admin_->GetLogs(&context, Spanning<v1::GetLogsRequest>(v1::SPAN_HISTORY_ONLY)));
  }

  // Debian ships no stub for reflection, so this speaks its wire format: one string field.
  std::string Reflect(int field, const std::string& value) {
    const grpc::Slice request(
        std::string{static_cast<char>(field << 3 | 2), static_cast<char>(value.size())} + value);
    Context context;
    grpc::CompletionQueue queue;
    const auto call = grpc::GenericStub(channel_).PrepareUnaryCall(
        &context, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", {&request, 1},
        &queue);
    grpc::ByteBuffer response;
    grpc::Status status;
    call->StartCall();
    call->Finish(&response, &status, &status);
    queue.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
    }
    grpc::Slice bytes;
    EXPECT_TRUE(status.ok() && response.DumpToSingleSlice(&bytes).ok());
    return {bytes.begin(), bytes.end()};
  }

  void Publish(const Words& settings) {
    Output(Words{"publish", "--channel", "stable.json", "--"} + Server(settings));
  }

  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<v1::Admin::Stub> admin_;
};

TEST_F(AdminServiceTest, StatusDescribesTheSessionItsWorkerAndItsCalls) {
  Session& session = Observe(Start({"--name", "notes"}));
  session.Call("open", "project");
  const std::string id = session.BeginCall("read", "slow", {"answer_when go"});
  AwaitRun("read", "slow");
  const pid_t first = Workers().back();
  session.Call("write", "dies", {"crash"});
  AwaitLogged("call read slow", 2);

  const v1::Status status = Status();
  EXPECT_EQ(status.name(), "notes");
  EXPECT_EQ(status.pid(), session.process().pid());
  EXPECT_EQ(status.era(), v1::ERA_HANDSHAKE);
  EXPECT_EQ(status.protocol_version(), "2025-06-18");
  EXPECT_NE(status.client(), "");
  EXPECT_EQ(status.session(), v1::SESSION_PHASE_LIVE);
  EXPECT_EQ(status.service(), v1::SERVICE_PHASE_SERVING);
  EXPECT_EQ(status.rollover(), v1::ROLLOVER_PHASE_NONE);
  EXPECT_EQ(status.state().journal_entries(), 1);
  EXPECT_THAT(status.last_exit(), HasSubstr("SIGKILL"));
  EXPECT_EQ(status.counters().workers_lost(), 1);
  EXPECT_EQ(status.counters().replayed(), 1);
  EXPECT_EQ(status.latency_size(), 2);
  ASSERT_EQ(status.workers_size(), 1);
  EXPECT_EQ(status.workers(0).role(), v1::WorkerStatus::ROLE_ACTIVE);
  EXPECT_NE(status.workers(0).pid(), first);
  EXPECT_EQ(status.workers(0).pid(), Workers().back());
  ASSERT_EQ(status.in_flight_size(), 1);
  const v1::CallStatus& call = status.in_flight(0);
  EXPECT_EQ(call.id(), id);
  EXPECT_EQ(call.method(), "tools/call");
  EXPECT_EQ(call.tool(), "read");
  EXPECT_EQ(call.contract(), "replay_safe");
  EXPECT_EQ(call.replays_spent(), 1);
  EXPECT_GT(call.age_seconds(), status.workers(0).age_seconds());
  folder().Write("go");
  session.Await(id);
}

TEST_F(AdminServiceTest, NothingServedHoldsArgumentsResultsOrEnvironmentValues) {
  Command command =
      Understudy(Words{"--stateless", "--journal", "select=/params/arguments/tag", "--"} +
                 Server({"version=SECRET-result"}));
  command.environment.emplace_back("TOKEN=SECRET-environment");
  Session& session = Observe(Open(command));
  session.Ask("resources/subscribe", R"({"uri":"file:///SECRET-uri"})");
  session.Call("select", "SECRET-key", {"fail_if_repeated"});
  const Response rejection = Rollover();
  EXPECT_EQ(rejection.outcome(), Response::OUTCOME_REJECTED);
  session.Call("pin", "SECRET-pin");
  const std::string id = session.BeginCall("write", "SECRET-argument", {"answer_when go"});
  AwaitRun("write", "SECRET-argument");

  std::string served = rejection.DebugString() + Rollover().DebugString();
  served += Status().DebugString() + Output({"metrics"});
  for (const auto& event : PastEvents()) served += event.DebugString();
  for (const auto& line : PastLines()) served += line.DebugString();
  EXPECT_THAT(served, AllOf(HasSubstr("in_flight {"), Not(HasSubstr("SECRET"))));
  folder().Write("go");
  session.Await(id);
}

TEST_F(AdminServiceTest, ARolloverDrainsWritesAndReturnsOnceActivated) {
  Session& session = Observe(StartEditable({"--stateless", "--drain-timeout", "10m"}));
  const std::string running = session.BeginCall("write", "running", {"answer_when go"});
  AwaitRun("write", "running");
  folder().Write("code", "version=v2");
  std::future<Response> rollover = BeginRollover();
  AwaitStatus([](const auto& status) { return status.rollover() == v1::ROLLOVER_PHASE_DRAINING; });
  const std::string held = session.BeginCall("write", "held");
  const v1::Status status = AwaitStatus([](const auto& each) { return each.queued_size() == 1; });
  folder().Write("go");

  EXPECT_EQ(status.queued(0).id(), held);
  EXPECT_EQ(status.wanted_generation(), "2");
  EXPECT_NE(status.blocker(), "");
  ASSERT_EQ(status.workers_size(), 2);
  EXPECT_EQ(status.workers(1).role(), v1::WorkerStatus::ROLE_CANDIDATE);
  EXPECT_EQ(status.workers(1).stage(), v1::WorkerStatus::STAGE_READY);
  const Response response = rollover.get();
  EXPECT_EQ(response.outcome(), Response::OUTCOME_ACTIVATED);
  EXPECT_EQ(response.generation(), "2");
  EXPECT_EQ(Reported(session.Await(running), "version"), "v1");
  EXPECT_EQ(Reported(session.Await(held), "version"), "v2");
}

TEST_F(AdminServiceTest, AFailedCandidateIsRejectedEvenByForce) {
  Session& session = Observe(StartEditable());
  folder().Write("code", "broken");
  for (const bool force : {false, true}) {
    const Response response = Rollover(force);
    EXPECT_EQ(response.outcome(), Response::OUTCOME_REJECTED);
    EXPECT_THAT(response.reason(), HasSubstr("status 3"));
    EXPECT_EQ(Status().last_rejection().reason(), response.reason());
    EXPECT_EQ(Reported(session.Call("write"), "pid"), std::to_string(Workers().front()));
  }
}

TEST_F(AdminServiceTest, APinDefersARolloverUntilItIsForced) {
  Session& session = Observe(StartEditable());
  session.Call("pin");
  folder().Write("code", "version=v2");
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Response response = Rollover();
    EXPECT_EQ(response.outcome(), Response::OUTCOME_DEFERRED);
    EXPECT_THAT(response.blocker(), HasSubstr("pinned"));
  }
  EXPECT_EQ(Status().state().pins_size(), 1);
  EXPECT_EQ(Rollover(/*force=*/true).outcome(), Response::OUTCOME_ACTIVATED);
  EXPECT_EQ(FailureOf(session.Call("write")), "not_started/state_lost");
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v2");
}

TEST_F(AdminServiceTest, ADeferredRolloverFollowsWhenItsBlockerEnds) {
  Session& session = Observe(StartEditable({"--drain-timeout", "10ms"}));
  const std::string id = session.BeginCall("write", "slow", {"answer_when go"});
  AwaitRun("write", "slow");
  folder().Write("code", "version=v2");
  EXPECT_EQ(Rollover().outcome(), Response::OUTCOME_DEFERRED);
  folder().Write("go");
  EXPECT_TRUE(Succeeded(session.Await(id)));
  AwaitVersion(session, "v2");
}

TEST_F(AdminServiceTest, ForceReplacesAHungWorkerAndSettlesItsCallsAsAfterACrash) {
  Session& session = Observe(Start());
  const std::string read = session.BeginCall("read", "a", {"unless_repeated", "no_answer"});
  const std::string write = session.BeginCall("write", "b", {"hang"});
  AwaitRun("write", "b");
  EXPECT_EQ(Rollover(/*force=*/true).outcome(), Response::OUTCOME_ACTIVATED);
  EXPECT_TRUE(Succeeded(session.Await(read)));
  EXPECT_EQ(FailureOf(session.Await(write)), "unknown/forced_rollover");
  EXPECT_EQ(Runs("write", "b"), 1);
  AwaitGone(Workers().front());
}

TEST_F(AdminServiceTest, ForceReplacesASuspendedWorkerAndResendsWhatItNeverRead) {
  Session& session = Observe(Start({"--stop-grace", "200ms"}));
  session.Call("read");
  Suspend(Workers().front());
  const std::string id = session.BeginCall("write", "unread");
  AwaitStatus([](const auto& status) { return status.in_flight_size() == 1; });
  EXPECT_EQ(Rollover(/*force=*/true).outcome(), Response::OUTCOME_ACTIVATED);
  EXPECT_TRUE(Succeeded(session.Await(id)));
  EXPECT_EQ(Runs("write", "unread"), 1);
  AwaitGone(Workers().front());
}

TEST_F(AdminServiceTest, ARolloverRevivesAServiceThatGaveUp) {
  Session& session = Observe(StartEditable());
  folder().Write("code", "broken");
  CrashWorker(session);
  EXPECT_EQ(AwaitStatus([](const auto& status) { return status.gave_up(); }).service(),
            v1::SERVICE_PHASE_STOPPED);
  EXPECT_EQ(Rollover().outcome(), Response::OUTCOME_REJECTED);
  folder().Write("code", "version=v2");
  EXPECT_EQ(Rollover().outcome(), Response::OUTCOME_ACTIVATED);
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v2");
}

TEST_F(AdminServiceTest, ForceRetriesARejectedReleaseButSkipsNoCheck) {
  Publish({"version=v1"});
  Session& session = Observe(Open(Understudy({"--channel", "stable.json"})));
  folder().Write("code", "version=v2");
  Suspend(session.process().pid());  // So that it first sees the release once that is broken.
  Publish({"source=code"});
  folder().Write("code", "broken");
  session.process().Signal(SIGCONT);
  AwaitStatus([](const auto& status) { return status.has_last_rejection(); });
  folder().Write("code", "version=v2");
  EXPECT_THAT(Rollover().reason(), HasSubstr("rejected before"));

  const std::string manifest = TextAt(folder().Read("stable.json"), "manifest");
  const std::string executable = TextAt(ReadFile(manifest), "executable");
  chmod(executable.c_str(), 0777);
  EXPECT_EQ(Rollover(/*force=*/true).outcome(), Response::OUTCOME_REJECTED);
  chmod(executable.c_str(), 0555);
  EXPECT_EQ(Rollover(/*force=*/true).outcome(), Response::OUTCOME_ACTIVATED);
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v2");
}

TEST_F(AdminServiceTest, EventsComeAsHistoryAndThenLiveUntilTheSessionEnds) {
  Session& session = Observe(Start());
  const size_t past = PastEvents().size();
  Context whole_context;
  Context live_context;
  const auto whole = admin_->WatchEvents(&whole_context, {});
  const auto live =
      admin_->WatchEvents(&live_context, Spanning<v1::WatchEventsRequest>(v1::SPAN_LIVE_ONLY));
  whole->WaitForInitialMetadata();
  live->WaitForInitialMetadata();
  CrashWorker(session);
  std::vector<v1::LifecycleEvent> seen;
  ASSERT_TRUE(
      ReadUntil(*live, seen, [](const auto& event) { return event.kind() == "worker_lost"; }));
  EXPECT_EQ(seen.front().sequence(), past + 1);
  live_context.TryCancel();

  session.CloseInput();
  seen = ReadAll(*whole);
  EXPECT_THAT(seen, AllOf(Contains(HasKind("worker_lost")), Contains(HasKind("closing"))));
  for (size_t i = 0; i < seen.size(); ++i) EXPECT_EQ(seen[i].sequence(), i + 1);
  EXPECT_EQ(session.AwaitExit(), 0);
}

TEST_F(AdminServiceTest, LogLinesNameTheirSource) {
  Session& session = Observe(Start({"--build", "printf 'built, with no newline'"}));
  session.Call("read", "a", {"complain from the server"});
  std::string lines;
  WaitUntil("the server's line is kept", [&] {
    lines.clear();
    for (const auto& line : PastLines()) lines += line.ShortDebugString() + "\n";
    return lines.find(R"(SOURCE_WORKER worker: 1 text: "from the server")") != std::string::npos;
  });
  EXPECT_THAT(lines, AllOf(HasSubstr(R"(SOURCE_BUILD text: "built, with no newline")"),
                           HasSubstr(R"(SOURCE_UNDERSTUDY worker: 1 text: "worker 1 started)")));
}

TEST_F(AdminServiceTest, ASlowReaderIsToldWhatItLostAndHoldsUpNothing) {
  constexpr uint64_t kLines = 4'000;
  Session& session = Observe(Start());
  Context context;
  const auto reader = admin_->GetLogs(&context, Spanning<v1::GetLogsRequest>(v1::SPAN_LIVE_ONLY));
  reader->WaitForInitialMetadata();
  // Far more than the history and gRPC's buffers hold together.
  const std::string filler = "complain " + std::string(4'000, 'x');
  for (uint64_t i = 0; i < kLines; ++i) session.Call("read", "", {filler});
  session.Call("read", "", {"complain the end"});

  std::vector<v1::LogLine> seen;
  ASSERT_TRUE(ReadUntil(*reader, seen, [](const auto& line) { return line.text() == "the end"; }));
  uint64_t lost = 0;
  for (const auto& line : seen) lost += line.lost();
  EXPECT_GT(lost, 0);
  EXPECT_EQ(seen.size() + lost, kLines + 1);
  context.TryCancel();
}

TEST_F(AdminServiceTest, TheSessionEndsUnderAStalledStreamAndAnAwaitedRollover) {
  Session& session = Observe(StartEditable());
  Context context;
  const auto stalled = admin_->GetLogs(&context, {});
  stalled->WaitForInitialMetadata();
  session.Call("read", "", {"flood_stderr 8000000"});
  folder().Write("code", "await=never");
  std::future<Response> rollover = BeginRollover();
  AwaitLogged("start", 2);
  session.CloseInput();
  EXPECT_EQ(session.AwaitExit(), 0);
  EXPECT_NE(rollover.get().outcome(), Response::OUTCOME_ACTIVATED);
}

TEST_F(AdminServiceTest, HealthIsServingUntilTheSessionEnds) {
  Session& session = Observe(Start());
  const auto health = Health::NewStub(channel_);
  for (const std::string service : {"", "understudy.v1.Admin", "other"}) {
    Context context;
    HealthCheckRequest request;
    request.set_service(service);
    HealthCheckResponse response;
    const grpc::StatusCode code = health->Check(&context, request, &response).error_code();
    EXPECT_EQ(code, service == "other" ? grpc::NOT_FOUND : grpc::OK);
    EXPECT_EQ(response.status() == HealthCheckResponse::SERVING, code == grpc::OK);
  }
  Context context;
  const auto watch = health->Watch(&context, {});
  HealthCheckResponse response;
  ASSERT_TRUE(watch->Read(&response));
  EXPECT_EQ(response.status(), HealthCheckResponse::SERVING);
  session.CloseInput();
  ASSERT_TRUE(watch->Read(&response));
  EXPECT_EQ(response.status(), HealthCheckResponse::NOT_SERVING);
  EXPECT_TRUE(ReadAll(*watch).empty());
}

TEST_F(AdminServiceTest, ReflectionListsAndDescribesBothServices) {
  constexpr int kFileContainingSymbol = 4;
  constexpr int kListServices = 7;
  Observe(Start());
  EXPECT_THAT(Reflect(kListServices, ""),
              AllOf(HasSubstr("understudy.v1.Admin"), HasSubstr("grpc.health.v1.Health")));
  EXPECT_THAT(Reflect(kFileContainingSymbol, "understudy.v1.Admin"), HasSubstr("RolloverRequest"));
  EXPECT_THAT(Reflect(kFileContainingSymbol, "grpc.health.v1.Health"),
              HasSubstr("HealthCheckRequest"));
}

}  // namespace
}  // namespace understudy::test
