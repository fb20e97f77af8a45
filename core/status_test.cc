#include "core/status.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

using Worker = v1::WorkerStatus;

constexpr std::string_view kInitialize =
    R"({"protocolVersion":"2025-11-25","clientInfo":{"name":"editor","version":"2"}})";
constexpr std::string_view kInitialized =
    R"({"protocolVersion":"2025-11-25","capabilities":{"tools":{}}})";
constexpr std::string_view kTools =
    R"({"tools":[{"name":"read","annotations":{"readOnlyHint":true}},{"name":"write"}]})";

class StatusTest : public testing::Test {
 protected:
  void Start(const Settings& settings = {}) {
    state_ = State(settings);
    Play(event::Started{});
    Spawn(1);
  }

  void Serve(const Settings& settings = {}) {
    Start(settings);
    Handshake();
  }

  void Handshake() {
    Request(0, "initialize", kInitialize);
    Answer(1, kInitialized);
    FromClient(R"({"jsonrpc":"2.0","method":"notifications/initialized"})");
    Answer(1, kTools);
  }

  void Spawn(uint32_t worker) {
    Play(event::WorkerSpawned{WorkerId{worker}, 100 + static_cast<int>(worker)});
  }

  void Crash(uint32_t worker) {
    Play(event::WorkerExited{WorkerId{worker}, 3, 0});
    Play(event::WorkerOutputEnded{WorkerId{worker}});
    Play(event::WorkerGone{WorkerId{worker}, ByteCount{}});
  }

  void FromClient(std::string_view line) { Play(event::ClientLine{decoder_.Decode(line)}); }

  void Request(int id, std::string_view method, std::string_view params) {
    FromClient(Cat(R"({"jsonrpc":"2.0","id":)", id, R"(,"method":")", method, R"(","params":)",
                   params, "}"));
  }

  void Call(int id, std::string_view tool) {
    Request(id, "tools/call", Cat(R"({"name":")", tool, R"(","arguments":{"key":"secret"}})"));
  }

  // Answers the last request that any worker was sent.
  void Answer(uint32_t worker, std::string_view result) {
    const std::string line =
        Cat(R"({"jsonrpc":"2.0","id":)", last_id_, R"(,"result":)", result, "}");
    Play(event::WorkerLine{WorkerId{worker}, decoder_.Decode(line)});
  }

  void Wait(Duration duration) {
    now_ += duration;
    Play(event::Tick{});
  }

  void Play(Event::What what) {
    Transition transition = Step(std::move(state_), {now_, std::move(what)});
    state_ = std::move(transition.state);
    for (const Action& action : transition.actions) {
      const auto* send = std::get_if<action::SendToWorker>(&action);
      if (send == nullptr) continue;
      if (const JsonView id = JsonView(send->line.view())["id"]) last_id_ = id.text();
    }
  }

  v1::Status status() const { return StatusOf(state_, now_); }

 private:
  State state_{Settings()};
  Decoder decoder_{Decoder::Source::kClient};
  Instant now_;
  std::string last_id_;
};

TEST_F(StatusTest, FollowsTheHandshakeAndTheClosing) {
  EXPECT_EQ(status().generation(), "");
  Start();
  EXPECT_EQ(status().era(), v1::ERA_UNSPECIFIED);
  EXPECT_EQ(status().session(), v1::SESSION_PHASE_COLD);
  Request(0, "initialize", kInitialize);
  EXPECT_EQ(status().session(), v1::SESSION_PHASE_INITIALIZING);
  Answer(1, kInitialized);
  EXPECT_EQ(status().session(), v1::SESSION_PHASE_AWAITING_INITIALIZED);
  FromClient(R"({"jsonrpc":"2.0","method":"notifications/initialized"})");
  EXPECT_EQ(status().session(), v1::SESSION_PHASE_LIVE);
  EXPECT_EQ(status().service(), v1::SERVICE_PHASE_SERVING);
  EXPECT_EQ(status().era(), v1::ERA_HANDSHAKE);
  EXPECT_EQ(status().protocol_version(), "2025-11-25");
  EXPECT_EQ(status().client(), "editor 2");
  Play(event::ClientInputEnded{});
  EXPECT_EQ(status().session(), v1::SESSION_PHASE_CLOSING);
}

TEST_F(StatusTest, TellsTheErasWithoutAHandshake) {
  Start();
  Call(1, "read");
  EXPECT_EQ(status().era(), v1::ERA_BARE);
  Start();
  Request(1, "tools/list", Cat(R"({"_meta":{")", kVersionKey, R"(":"2026-07-28"}})"));
  Answer(1, kTools);
  EXPECT_EQ(status().era(), v1::ERA_MODERN);
}

TEST_F(StatusTest, ShowsCallsWithTheirContractsButNotTheirArguments) {
  Serve();
  Call(1, "write");
  Wait(1s);
  Call(2, "read");
  Wait(2s);
  const v1::Status running = status();
  ASSERT_EQ(running.in_flight_size(), 2);
  EXPECT_EQ(running.in_flight(0).id(), "1");
  EXPECT_EQ(running.in_flight(0).tool(), "write");
  EXPECT_EQ(running.in_flight(0).contract(), "at_most_once");
  EXPECT_EQ(running.in_flight(0).age_seconds(), 3);
  EXPECT_EQ(running.in_flight(1).contract(), "replay_safe");
  EXPECT_EQ(running.in_flight(1).worker(), 1U);
  EXPECT_EQ(running.SerializeAsString().find("secret"), std::string::npos);
}

TEST_F(StatusTest, AccountsForACrash) {
  Serve();
  Call(1, "write");
  Call(2, "read");
  Crash(1);
  const v1::Status crashed = status();
  EXPECT_EQ(crashed.service(), v1::SERVICE_PHASE_RECOVERING);
  EXPECT_NE(crashed.last_exit().find("status 3"), std::string::npos);
  ASSERT_EQ(crashed.queued_size(), 1);
  EXPECT_EQ(crashed.queued(0).contract(), "replay_safe");
  EXPECT_EQ(crashed.queued(0).replays_spent(), 1U);
  EXPECT_EQ(crashed.counters().workers_lost(), 1U);
  ASSERT_EQ(crashed.counters().failures_size(), 1);
  EXPECT_EQ(crashed.counters().failures(0).reason(), "worker_lost");
}

TEST_F(StatusTest, TellsBackingOffFromGivingUp) {
  Serve();
  uint32_t worker = 1;
  bool backed_off = false;
  while (!status().gave_up() && worker < 10) {
    Crash(worker);
    backed_off |= status().service() == v1::SERVICE_PHASE_BACKING_OFF;
    Wait(5s);
    Spawn(++worker);
  }
  EXPECT_TRUE(backed_off);
  EXPECT_TRUE(status().gave_up());
  EXPECT_EQ(status().service(), v1::SERVICE_PHASE_STOPPED);
}

TEST_F(StatusTest, CountsLatencyInCumulativeBuckets) {
  Serve();
  for (const Duration taken : {0ms, 2000ms}) {
    Call(1, "read");
    Wait(taken);
    Answer(1, "{}");
  }
  const v1::Status after = status();
  ASSERT_EQ(after.latency_size(), 1);
  EXPECT_EQ(after.latency(0).count(), 2U);
  EXPECT_EQ(after.latency(0).max_seconds(), 2);
  for (const auto& bucket : after.latency(0).buckets()) {
    EXPECT_EQ(bucket.count(), bucket.at_most_seconds() < 2 ? 1U : 2U);
  }
}

TEST_F(StatusTest, CountsEachToolsErrorsWhoeverMadeThem) {
  Serve();
  for (const char* result : {"{}", R"({"isError":true})"}) {
    Call(1, "write");
    Answer(1, result);
  }
  Call(1, "write");
  Crash(1);
  EXPECT_EQ(status().latency(0).count(), 3U);
  EXPECT_EQ(status().latency(0).errors(), 2U);
}

TEST_F(StatusTest, SaysWhatARolloverWaitsFor) {
  Settings settings;
  settings.watches = true;
  settings.stateless = true;
  Serve(settings);
  EXPECT_EQ(status().rollover(), v1::ROLLOVER_PHASE_NONE);
  Request(1, "logging/setLevel", R"({"level":"debug"})");
  Answer(1, "{}");
  Call(2, "write");
  Play(event::FileChanged{"server.js"});
  EXPECT_EQ(status().blocker(), "files are still changing");
  Wait(settings.debounce);
  Spawn(2);
  EXPECT_EQ(status().rollover(), v1::ROLLOVER_PHASE_PREPARING);
  EXPECT_EQ(status().workers(1).role(), Worker::ROLE_CANDIDATE);
  EXPECT_EQ(status().workers(1).stage(), Worker::STAGE_INITIALIZING);
  EXPECT_EQ(status().workers(1).pid(), 102);
  Answer(2, kInitialized);
  EXPECT_EQ(status().workers(1).stage(), Worker::STAGE_CATALOG);
  Answer(2, kTools);
  EXPECT_EQ(status().workers(1).stage(), Worker::STAGE_READY);
  EXPECT_EQ(status().rollover(), v1::ROLLOVER_PHASE_DRAINING);
  EXPECT_NE(status().blocker(), "");
  Play(event::RolloverRequested{Ticket{1}, /*force=*/true});
  EXPECT_NE(status().wanted_generation(), status().generation());
}

TEST_F(StatusTest, KeepsTheLastRejection) {
  Serve();
  Play(event::RolloverRequested{Ticket{1}});
  Play(event::SpawnFailed{WorkerId{2}, "no such file \xFF"});
  EXPECT_EQ(status().counters().rejections(), 1U);
  EXPECT_NE(status().last_rejection().reason().find("no such file"), std::string::npos);
  EXPECT_TRUE(v1::Status().ParseFromString(status().SerializeAsString()));
}

TEST_F(StatusTest, NamesTheSpareAndThePin) {
  Settings settings;
  settings.standby = true;
  settings.stateless = true;
  settings.overrides.pin = {"write"};
  Serve(settings);
  Call(1, "write");
  Answer(1, "{}");
  EXPECT_EQ(status().state().pins_size(), 1);
  ASSERT_EQ(status().workers_size(), 2);
  EXPECT_EQ(status().workers(0).role(), Worker::ROLE_ACTIVE);
  EXPECT_EQ(status().workers(1).role(), Worker::ROLE_STANDBY);
}

}  // namespace
}  // namespace understudy
