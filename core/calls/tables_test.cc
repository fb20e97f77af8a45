#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/calls/in_flight.h"
#include "core/calls/queue.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

Frame CallWithId(int id) {
  const Line line = Decoder(Decoder::Source::kClient)
                        .Decode(Cat(R"({"jsonrpc":"2.0","method":"tools/call","id":)", id, "}"));
  return std::get<Frame>(line.content);
}

RunningCall Running(int id, WorkerId worker, bool may_write) {
  return {.call = {CallWithId(id), static_cast<Arrival>(id), Instant()},
          .worker = worker,
          .offset = {},
          .epoch = {},
          .sent = {.declared_unsafe = false, .may_write = may_write, .beside_write = false},
          .patience = {},
          .times_out = {}};
}

TEST(CallQueueTest, ACallThatComesBackTakesItsOldPlace) {
  CallQueue queue;
  const Call early{CallWithId(1), queue.NextArrival(), Instant()};
  queue.Add({CallWithId(2), queue.NextArrival(), Instant()}, Instant(1s));
  queue.Add(early, Instant(2s));
  queue.CheckInvariants();
  EXPECT_EQ(queue.longest_since(), Instant(1s));
  EXPECT_EQ(queue.TakeFront().arrival, early.arrival);
  EXPECT_EQ(queue.moves(), 3U);
}

TEST(CallQueueTest, ACallThatNeverArrivedBreaksAnInvariant) {
  CallQueue queue;
  queue.Add({CallWithId(1), Arrival{7}, Instant()}, Instant());
  EXPECT_THROW(queue.CheckInvariants(), std::logic_error);
}

TEST(InFlightTest, CountsCallsByWorkerAndWrites) {
  InFlight in_flight;
  in_flight.Add(Running(1, WorkerId{1}, /*may_write=*/true));
  in_flight.Add(Running(2, WorkerId{2}, /*may_write=*/false));
  in_flight.Add(Running(3, WorkerId{2}, /*may_write=*/true));
  EXPECT_EQ(in_flight.TakeAll(WorkerId{1}).size(), 1U);
  in_flight.CheckInvariants();
  EXPECT_EQ(in_flight.CountIn(WorkerId{1}), 0U);
  EXPECT_EQ(in_flight.CountIn(WorkerId{2}), 2U);
  EXPECT_EQ(in_flight.writes(), 1U);
  EXPECT_EQ(in_flight.writes_sent(), 2U);
}

TEST(InFlightTest, RefusesAnIdTwice) {
  InFlight in_flight;
  in_flight.Add(Running(1, WorkerId{1}, /*may_write=*/false));
  EXPECT_THROW(in_flight.Add(Running(1, WorkerId{2}, /*may_write=*/false)), std::logic_error);
}

}  // namespace
}  // namespace understudy
