// The JSON-RPC messages that understudy writes itself. Ids, params and results are JSON text; an
// empty one is left out.
#pragma once

#include <string>
#include <string_view>

#include "core/json/bytes.h"
#include "core/wire/frame.h"

namespace understudy {

inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kMethodNotFound = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kInternalError = -32603;

SharedText ComposeRequest(std::string_view id, Method method, std::string_view params);
SharedText ComposeNotification(Method method, std::string_view params);
SharedText ComposeResult(std::string_view id, std::string_view result);
SharedText ComposeError(std::string_view id, int code, std::string_view message,
                        std::string_view data = {});
SharedText ComposeCancellation(std::string_view id, std::string_view reason);

// A block of a tool result's content.
std::string TextBlock(std::string_view text);

// `frame`, exactly, under another id.
SharedText WithId(const Frame& frame, std::string_view id);

}  // namespace understudy
