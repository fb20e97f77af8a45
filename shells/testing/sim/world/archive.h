// The snapshots that earlier simulated sessions have left. They may be old, partial or wrong.

#pragma once

#include "core/action.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

void LoadSnapshot(World& world, const action::LoadSnapshot& load);

}  // namespace understudy::sim
