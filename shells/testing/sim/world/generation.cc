#include "shells/testing/sim/world/generation.h"

#include <string_view>

#include "core/base/text.h"

namespace understudy::sim {
namespace {

std::string Annotated(std::string_view name, std::string_view annotations) {
  return Cat(R"({"name":")", name, R"(","inputSchema":{},"annotations":{)", annotations, "}}");
}

std::string WithEffect(std::string_view name, std::string_view recovery,
                       std::string_view state = R"("stateless")") {
  return Cat(R"({"name":")", name, R"(","_meta":{"io.libmcp/effect":{"recovery":{"kind":)",
             recovery, R"(},"state":{"kind":)", state, R"(}}},"inputSchema":{}})");
}

}  // namespace

std::vector<std::string> DeclareTools(const Generation& generation, bool with_states) {
  const bool odd = generation.catalog % 2 == 1;
  std::vector<std::string> tools = {
      Annotated("read", R"("readOnlyHint":true)"),
      Annotated("put", R"("idempotentHint":true)"),
      R"({"name":"write","outputSchema":{"properties":{"n":{}},"additionalProperties":false}})",
      Annotated("use", odd ? "" : R"("readOnlyHint":true)"),
      Annotated("send", R"("readOnlyHint":false)"),
      Annotated("assume", ""),
      Annotated("flip", odd ? "" : R"("readOnlyHint":true)"),
      Annotated("converge", R"("vendor":{"replayContract":"convergent"})"),
      Annotated("never", R"("idempotentHint":true,"replayContract":"never_replay")"),
      WithEffect("safe", R"("replay_safe")"),
      WithEffect("order", R"("deduplicated","key":"/params/arguments/key")"),
      WithEffect("probe", R"("probe_required")"),
      WithEffect("count", odd ? R"("probe_required")" : R"("at_most_once")",
                 R"("checkpointed","version":1)"),
      WithEffect("open", R"("replay_safe")", R"("journaled","key":"/params/arguments/key")"),
      WithEffect("pin", R"("at_most_once")", R"("generation_pinned")"),
  };
  if (odd) tools.push_back(Annotated("extra", R"("readOnlyHint":true)"));
  for (std::string& tool : tools) {
    if (with_states && tool.find("_meta") == std::string::npos &&
        !tool.starts_with(R"({"name":"use",)") &&
        !(odd && tool.starts_with(R"({"name":"assume",)")))
      tool.insert(1, R"("_meta":{"io.libmcp/effect":{"state":{"kind":"stateless"}}},)");
  }
  if (generation.flaw == Flaw::kBrokenContract) tools.push_back(WithEffect("bad", R"("maybe")"));
  return tools;
}

}  // namespace understudy::sim
