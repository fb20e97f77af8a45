#include "core/laws/messages.h"

#include "core/base/text.h"

namespace understudy::laws {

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

std::vector<Frame> FramesOf(const Line& line) {
  if (const auto* frame = std::get_if<Frame>(&line.content)) return {*frame};
  if (const auto* batch = std::get_if<Batch>(&line.content)) return batch->Frames();
  return {};
}

std::string Label(const Frame& frame) {
  constexpr size_t kLongestPart = 60;
  return Cat(frame.is_response() ? "response" : Abridge(frame->method_text.String(), kLongestPart),
             frame->id_text ? " " : "", Abridge(frame->id_text.text(), kLongestPart));
}

}  // namespace understudy::laws
