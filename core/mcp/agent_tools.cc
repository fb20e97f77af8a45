#include "core/mcp/agent_tools.h"

#include "core/base/text.h"
#include "core/json/text.h"

namespace understudy {
namespace {

std::string Definition(std::string_view name, std::string_view description, std::string_view schema,
                       std::string_view annotations) {
  return JsonObject()
      .Text("name", name)
      .Text("description", description)
      .Json("inputSchema", schema)
      .Json("annotations", annotations)
      .Build();
}

}  // namespace

std::vector<std::string> AgentToolDefinitions(std::string_view news) {
  constexpr std::string_view kNoArguments = R"({"type":"object","properties":{}})";
  return {
      Definition(
          kStatusTool,
          Cat("Shows which generation of this server's code is running, its last failure with the "
              "end of the build's or server's output, and its current tools with their schemas.",
              news.empty() ? "" : "\n\n", news),
          kNoArguments, R"({"readOnlyHint":true})"),
      Definition(kReloadTool,
                 "Rebuilds and restarts this server from its code on disk, keeping the session. "
                 "Returns the outcome, and the tools that were added, changed and removed. If the "
                 "new code fails, the old goes on.",
                 kNoArguments, R"({"destructiveHint":false})"),
      Definition(
          kCallTool,
          "Calls any current tool of this server by name, including one that was added or changed "
          "after your list of tools was made. understudy_status gives their schemas.",
          R"({"type":"object","properties":{"name":{"type":"string","description":"The tool to call"},)"
          R"("arguments":{"type":"object","description":"Its arguments","additionalProperties":true}},"required":["name"]})",
          {}),
  };
}

}  // namespace understudy
