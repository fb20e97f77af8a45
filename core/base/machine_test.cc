#include "core/base/machine.h"

#include <gtest/gtest.h>

#include <array>

namespace understudy {
namespace {

struct Red {
  static constexpr std::string_view kName = "Red";
};
struct Green {
  static constexpr std::string_view kName = "Green";
  int seconds;
};
struct Off {
  static constexpr std::string_view kName = "Off";
};
constexpr std::array kLightMoves{kMove<Red, Green>, kMove<AnyPhase, Off>};
using Light = Machine<kLightMoves, Red, Green, Off>;

TEST(MachineTest, MakesAndCountsTheMovesOfItsTable) {
  Light light;
  light.MoveTo(Green{30});
  EXPECT_EQ(light.get<Green>()->seconds, 30);
  light.MoveTo(Off{});
  EXPECT_TRUE(light.in<Off>());
  EXPECT_EQ(light.moves(), 2U);
}

TEST(MachineTest, RefusesAnyOtherMoveAndStaysAsItWas) {
  Light light;
  light.MoveTo(Off{});
  EXPECT_THROW(light.MoveTo(Green{1}), std::logic_error);
  EXPECT_THROW(light.MoveTo(Off{}), std::logic_error);
  EXPECT_TRUE(light.in<Off>());
}

}  // namespace
}  // namespace understudy
