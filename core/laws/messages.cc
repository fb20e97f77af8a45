#include "core/laws/messages.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/json/splice.h"
#include "core/wire/decoder.h"

namespace understudy::laws {
namespace {

constexpr auto kAgentTools =
    std::to_array<std::string_view>({"understudy_status", "understudy_reload", "understudy_call"});

}  // namespace

std::optional<Failure> FailureIn(const Frame& response) {
  const JsonView failure = response->kind == FrameKind::kError
                               ? response->body["data"]
                               : response->meta["understudy/failure"];
  if (!failure["outcome"]) return std::nullopt;
  return Failure{failure["outcome"].String(), failure["reason"].String()};
}

bool HasErrorCode(const Frame& response, int code) {
  return response->kind == FrameKind::kError && response->body["code"].Number() == code;
}

bool HasPrivateId(const Frame& request) {
  constexpr double kHighest = 2147483647;
  const std::optional<double> number = request->id_text.Number();
  return number && *number <= kHighest && *number > kHighest / 2;
}

bool IsFollowUp(const Frame& request) {
  return request->request_state || request->input_responses ||
         request->method_text.String().starts_with("tasks/");
}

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

std::string Label(const Frame& frame) {
  constexpr size_t kLongestPart = 60;
  return Cat(frame.is_response() ? "response" : Abridge(frame->method_text.String(), kLongestPart),
             frame->id_text ? " " : "", Abridge(frame->id_text.text(), kLongestPart));
}

}  // namespace understudy::laws
