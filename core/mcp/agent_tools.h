// The three tools of our own, with which a model can develop its own server.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy {

inline constexpr std::string_view kStatusTool = "understudy_status";
inline constexpr std::string_view kReloadTool = "understudy_reload";
inline constexpr std::string_view kCallTool = "understudy_call";

// `news` ends the description of the first: the one text that every host shows its model unasked.
std::vector<std::string> AgentToolDefinitions(std::string_view news);

}  // namespace understudy
