#include "shells/testing/scenario/macros.h"

#include <string_view>
#include <vector>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/line.h"

namespace understudy::scenario {
namespace {

struct Macro {
  std::string_view name;
  std::string text;
};

std::string Tool(std::string_view name, std::string_view recovery, std::string_view state) {
  const std::string effect = JsonObject().Json("recovery", recovery).Json("state", state).Build();
  return JsonObject()
      .Text("name", name)
      .Json("_meta", JsonObject().Json("io.libmcp/effect", effect).Build())
      .Build();
}

// A macro comes before any whose text is part of its own.
std::vector<Macro> Macros() {
  const std::string hinted = R"({"name":"read","annotations":{"readOnlyHint":true}},)"
                             R"({"name":"write"},)"
                             R"({"name":"put","annotations":{"idempotentHint":true}},)";
  const std::string tools =
      Cat(hinted,
          Tool("order", R"({"kind":"deduplicated","key":"/params/arguments/key"})",
               R"({"kind":"stateless"})"),
          ",",
          Tool("open", R"({"kind":"replay_safe"})",
               R"({"kind":"journaled","key":"/params/arguments/key"})"),
          ",", Tool("begin", R"({"kind":"at_most_once"})", R"({"kind":"generation_pinned"})"));
  return {
      {"$newer", Cat("[", tools, R"(,{"name":"added"}])")},
      {"$setters", R"({"name":"use_database"},{"name":"assume_role"},{"name":"query"},)"
                   R"({"name":"navigate","annotations":{"readOnlyHint":true}})"},
      {"$tools", tools},
      {"$shown", Cat(hinted, R"({"name":"order"},{"name":"open"},{"name":"begin"})")},
      {"$remembered",
       R"(result initialize protocolVersion=2025-11-25 capabilities={"tools":{}}; result tools/list tools=[{"name":"write","annotations":{"readOnlyHint":true}}])"},
      {"$ledger",
       R"(tools=[{"name":"place","_meta":{"io.libmcp/effect":{"recovery":{"kind":"probe_required"},"state":{"kind":"stateless"}}}},)"
       R"({"name":"count","_meta":{"io.libmcp/effect":{"recovery":{"kind":"probe_required"},"state":{"kind":"checkpointed","version":1}}}},)"
       R"({"name":"open","_meta":{"io.libmcp/effect":{"recovery":{"kind":"replay_safe"},"state":{"kind":"journaled","key":"k"}}}},{"name":"write"}])"},
      {"$hello", R"(protocolVersion=2025-11-25 capabilities={"roots":{}} )"
                 R"(clientInfo={"name":"client","version":"1"})"},
      {"$meta", R"({"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
                R"("io.modelcontextprotocol/clientCapabilities":{}})"},
      {"$tag", Quote(kSubscriptionKey)},
      {"$deep", std::string(kMaxDepth, '[') + std::string(kMaxDepth, ']')},
      {"$kilobyte", std::string(1000, 'x')},
  };
}

void ReplaceAll(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace

std::string ExpandMacros(std::string text) {
  for (const Macro& macro : Macros()) ReplaceAll(text, macro.name, macro.text);
  return text;
}

std::string WithStatesDeclared(std::string text) {
  if (text.find(R"("tools":[)") == std::string::npos) return text;
  for (const std::string_view tool : {R"({"name":"write")", R"({"name":"added")",
                                      R"({"name":"put","annotations":{"idempotentHint":true})"}) {
    ReplaceAll(text, Cat(tool, "}"),
               Cat(tool, R"(,"_meta":{"io.libmcp/effect":{"state":{"kind":"stateless"}}}})"));
  }
  return text;
}

std::string WithSetters(std::string text) {
  ReplaceAll(text, ExpandMacros("$tools"), ExpandMacros("$tools,$setters"));
  return text;
}

std::string FoldMacros(std::string text) {
  for (const Macro& macro : Macros()) ReplaceAll(text, macro.text, macro.name);
  return text;
}

}  // namespace understudy::scenario
