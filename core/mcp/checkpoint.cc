#include "core/mcp/checkpoint.h"

#include "core/base/text.h"

namespace understudy {

std::optional<std::string> FaultOfCheckpoint(const Frame& response) {
  const JsonView body = response->body;
  if (response->kind == FrameKind::kError) {
    const bool is_ours = body["message"].String().starts_with("[understudy]");
    return is_ours ? "gave a checkpoint that is too large, or cannot be read"
                   : Cat("answered understudy/checkpoint with error ",
                         Abridge(body["code"].text(), 20));
  }
  if (!body["version"].is_number()) return "gave a checkpoint whose version is no number";
  if (!body["state"]) return "gave a checkpoint without a state";
  if (body["state"].text().size() > kLargestCheckpoint.value)
    return Cat("gave a checkpoint of over ", Spell(kLargestCheckpoint));
  return std::nullopt;
}

JsonObject RestoreParams(const Frame& checkpoint) {
  return JsonObject()
      .Json("version", checkpoint->body["version"].text())
      .Json("state", checkpoint->body["state"].text());
}

}  // namespace understudy
