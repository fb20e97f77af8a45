#include "core/workers/worker_pool.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

class WorkerPoolTest : public testing::Test {
 protected:
  Worker& Start(bool spare = false) {
    return pool_.StartCandidate({}, Candidate(spare, {}), Instant(), {});
  }

  Worker& StartRestored() {
    Worker& worker = Start();
    worker.candidate()->BeginCatalog(/*expects_roots=*/false, Instant());
    worker.candidate()->BecomeReady();
    worker.candidate()->BeginRestoring({});
    return worker;
  }

  void Crash(Worker& worker) {
    std::vector<Action> ignored;
    worker.process.Kill(Instant(), ignored);
  }

  WorkerPool pool_;
  Worker& first_ = pool_.StartFirst({}, Instant(), {});
};

TEST_F(WorkerPoolTest, ASuccessorServesOnlyOnceItsPredecessorDoesNot) {
  Worker& second = StartRestored();
  EXPECT_THROW(pool_.Promote(second, Instant()), std::logic_error);
  pool_.Retire(first_);
  pool_.Promote(second, Instant());
  pool_.CheckInvariants();
  EXPECT_EQ(pool_.active(), &second);
}

TEST_F(WorkerPoolTest, NorBeforeItIsRestored) {
  pool_.Retire(first_);
  EXPECT_THROW(pool_.Promote(Start(), Instant()), std::logic_error);
}

TEST_F(WorkerPoolTest, NorWithOutdatedData) {
  Worker& trial = StartRestored();
  trial.Outdate();
  pool_.Retire(first_);
  EXPECT_THROW(pool_.Promote(trial, Instant()), std::logic_error);
}

TEST_F(WorkerPoolTest, HasRoomForOneSuccessorAndOneSpare) {
  Start();
  Start(/*spare=*/true);
  EXPECT_THROW(Start(), std::logic_error);
}

TEST_F(WorkerPoolTest, ALostWorkerKeepsItsRoleButGetsNoCalls) {
  Crash(first_);
  EXPECT_THROW(pool_.CheckInvariants(), std::logic_error);
  EXPECT_TRUE(pool_.NoticeEnding(first_));
  pool_.CheckInvariants();
  EXPECT_TRUE(first_.active());
  EXPECT_EQ(pool_.active(), nullptr);
  EXPECT_THROW(pool_.Remove(first_.id), std::logic_error);
}

TEST_F(WorkerPoolTest, RestartsAtOnceThenBacksOffThenGivesUp) {
  pool_.Retire(first_);
  pool_.ScheduleRestart(/*was_healthy=*/false, Backoff::Patience::kUsual, Instant());
  for (const Duration wait : {100ms, 200ms, 400ms}) {
    ASSERT_TRUE(pool_.in<service::Recovering>());
    pool_.ScheduleRestart(/*was_healthy=*/false, Backoff::Patience::kUsual, Instant());
    EXPECT_EQ(std::get<service::BackingOff>(pool_.service()).until, Instant(wait));
    pool_.Recover();
  }
  pool_.ScheduleRestart(/*was_healthy=*/false, Backoff::Patience::kUsual, Instant());
  EXPECT_TRUE(std::get<service::Stopped>(pool_.service()).gave_up);
}

TEST_F(WorkerPoolTest, TheCountOfMovesRisesEvenAsACandidateLeaves) {
  Worker& second = StartRestored();
  const uint64_t before = pool_.moves();
  pool_.Remove(second.id);
  EXPECT_GT(pool_.moves(), before);
}

}  // namespace
}  // namespace understudy
