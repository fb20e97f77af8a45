// The inputs of links to and from their recorded form.

#pragma once

#include "core/event.h"
#include "core/link/transport.h"
#include "core/wire/decoder.h"
#include "proto/trace.pb.h"

namespace understudy {

// In both, `event` is that of the step which holds the input.
v1::TraceLinkInput EncodeLinkInput(WorkerId worker, const link::Input& input, const Event& event);
link::Input DecodeLinkInput(const v1::TraceLinkInput& recorded, const Event& event,
                            Decoder& decoder);

}  // namespace understudy
