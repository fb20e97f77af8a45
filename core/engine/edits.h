// What we change in a server's openings, lists and resources on their way to the client.
#pragma once

#include <string_view>

#include "core/engine/engine.h"

namespace understudy {

// `response` answers a request of that `method`, which is no tool's call.
SharedText AsClientSees(const Engine& engine, Method method, const Frame& response);

// Our own answer to a listing. `entries` is a JSON array.
SharedText ComposeList(const Engine& engine, const Frame& request, std::string_view entries);

}  // namespace understudy
