#include "core/laws/agent_tools.h"

#include <algorithm>
#include <array>

#include "core/json/splice.h"
#include "core/wire/decoder.h"

namespace understudy::laws {
namespace {

constexpr auto kAgentTools =
    std::to_array<std::string_view>({"understudy_status", "understudy_reload", "understudy_call"});

}  // namespace

std::optional<Frame> MeantForWorker(const Frame& request) {
  if (std::ranges::count(kAgentTools, request->tool) == 0) return request;
  const JsonView wrapper = request->body["arguments"];
  const JsonView arguments = wrapper["arguments"];
  const bool has_arguments = arguments && !arguments.is_null();
  if (request->tool != kAgentTools.back() || !wrapper["name"].is_string() ||
      (has_arguments && !arguments.is_object())) {
    return std::nullopt;
  }
  const SharedText named = Splice(request.text())
                               .Replace(request->body["name"], wrapper["name"].text())
                               .Replace(wrapper, has_arguments ? arguments.text() : "{}")
                               .Apply();
  return std::get<Frame>(Decoder(Decoder::Source::kClient).Decode(named.view()).content);
}

bool EndsWithAgentTools(JsonView page) {
  const std::vector<JsonView> tools = page["tools"].Elements();
  return tools.size() >= kAgentTools.size() &&
         std::equal(kAgentTools.rbegin(), kAgentTools.rend(), tools.rbegin(),
                    [](std::string_view name, JsonView tool) { return tool["name"].Spells(name); });
}

}  // namespace understudy::laws
