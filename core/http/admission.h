// Which era a POST belongs to, and whether its headers are as that demands.

#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/http/headers.h"
#include "core/http/messages.h"
#include "core/wire/line.h"

namespace understudy {

// Empty for a message, or a batch of them.
std::optional<Denial> FaultOfBody(const Line& line);

// For a message that names no session.
bool IsModern(const Frame& message, const HeaderMap& headers);
// Whether the revision's header, if there is one, names one that has a handshake.
bool HasHandshakeVersion(const HeaderMap& headers);

std::optional<Denial> CheckModernRequest(const Frame& request, const HeaderMap& headers,
                                         const ToolHeaders& tools);
// The HTTP status under which revision 2026-07-28 sends this response.
int StatusOfModern(const Frame& response);

}  // namespace understudy
