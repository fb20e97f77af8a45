// Lets a client of revision 2026-07-28 use a worker that was opened with a handshake. It gets the
// server's tools, prompts and resources, but none of its questions.

#pragma once

#include <vector>

#include "core/wire/frame.h"

namespace understudy::hub {

// `opened` is the worker's answer to initialize. A client that could answer questions gets an
// error, which makes it fall back to a handshake.
SharedText AnswerDiscovery(const Frame& discover, const Frame& opened);
SharedText AcknowledgeListen(const Frame& listen);
std::vector<std::string> UrisOf(const Frame& listen);

Frame WithoutEnvelope(const Frame& request);
SharedText WithResultType(const Frame& request, const Frame& response);
// `notification` as `listen` is to get it. Empty if that has not asked for it.
std::optional<SharedText> ForListen(const Frame& listen, const Frame& notification);

// Whether an update of `uri` concerns whoever has subscribed to `subscribed`, which may be its
// parent.
bool Covers(std::string_view subscribed, std::string_view uri);

}  // namespace understudy::hub
