// What makes an answer to understudy/checkpoint one that can be kept.

#pragma once

#include <optional>
#include <string>

#include "core/base/units.h"
#include "core/json/text.h"
#include "core/wire/frame.h"

namespace understudy {

inline constexpr ByteCount kLargestCheckpoint = Mebibytes(8);

// It continues "the server", and quotes nothing of the answer. Empty if it is usable.
std::optional<std::string> FaultOfCheckpoint(const Frame& response);
// The params of understudy/restore.
JsonObject RestoreParams(const Frame& checkpoint);

}  // namespace understudy
