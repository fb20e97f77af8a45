// What a client and a server might say: mostly sense, now and then not.
#pragma once

#include <string>

#include "core/wire/frame.h"
#include "shells/testing/fuzz/choices.h"

namespace understudy::fuzz {

// Ids, cursors, tasks and keys come from small sets, so that messages often concern one another.
std::string ClientMessage(Choices& choices, bool modern);

// What a worker says unasked. The modern era has no callbacks, and in it the cancellation of one
// could not be told from the end of a listen.
std::string WorkerMessage(Choices& choices, bool modern);

std::string ClientAnswerTo(const Frame& callback, Choices& choices);

// A response to `request`, or the acknowledgement of a listen. Choices that have
// run out give the answer of a sound server.
std::string WorkerAnswerTo(const Frame& request, Choices& choices);

}  // namespace understudy::fuzz
