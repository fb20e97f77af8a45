#include "core/wire/frame_skimmer.h"

#include <utility>

#include "core/base/text.h"
#include "core/wire/json_text.h"
#include "core/wire/json_view.h"

namespace understudy {
namespace {

constexpr size_t kMaxToken = size_t{64} * 1024;

}  // namespace

void FrameSkimmer::Feed(std::string_view piece) {
  for (const char byte : piece) {
    if (!string_.inside()) {
      FeedStructure(byte);
      continue;
    }
    Keep(byte);
    string_.Feed(byte);
  }
}

void FrameSkimmer::FeedStructure(char byte) {
  if (depth_ == 0 && byte != '{') {  // Noise glued before the frame, or the start of a batch.
    if (!IsSpace(byte)) after_bracket_ = byte == '[';
    return;
  }
  is_batch_ = is_batch_ || (depth_ == 0 && after_bracket_);
  switch (byte) {
    case '{':
    case '[':
      ++depth_;
      token_.clear();
      break;
    case '}':
    case ']':
    case ',':
      if (depth_ == 1) EndMember();
      if (depth_ == 2) EndInnerMember();
      if (byte != ',') --depth_;
      token_.clear();
      break;
    case ':':
      if (depth_ == 1) name_ = JsonView(token_).String();
      if (depth_ == 2) inner_name_ = JsonView(token_).String();
      token_.clear();
      break;
    default:
      string_.Feed(byte);
      if (!IsSpace(byte)) Keep(byte);
  }
}

void FrameSkimmer::Keep(char byte) {
  if (depth_ <= 2 && token_.size() <= kMaxToken) token_ += byte;
}

void FrameSkimmer::EndMember() {
  const std::string name = std::exchange(name_, {});
  if (name == "result") has_result_ = true;
  if (name == "error") error_ = token_ == "null" ? "null" : "{}";
  // To leave out an id that cannot be kept would turn a request into a notification.
  const bool kept = !token_.empty() && token_.size() <= kMaxToken;
  if (name == "id") id_ = kept ? token_ : "null";
  if (kept && name == "jsonrpc") jsonrpc_ = token_;
  if (kept && name == "method") method_ = token_;
}

void FrameSkimmer::EndInnerMember() {
  const std::string name = std::exchange(inner_name_, {});
  if (name_ == "params" && name == "task") has_task_ = true;
  if (name_ != "result") return;
  if (name == "isError") tool_failed_ = token_ == "true";
  // Revision 2025-11-25 has no result types, and nests the task. An object leaves no token.
  if (name == "task" && token_.empty()) result_type_ = R"("task")";
  if (name != "resultType") return;
  if (JsonView(token_).Spells("task")) result_type_ = R"("task")";
  if (JsonView(token_).Spells("input_required")) result_type_ = R"("input_required")";
}

std::string FrameSkimmer::ResultOutline() const {
  return JsonObject()
      .Json("isError", tool_failed_ ? "true" : "")
      .Json("resultType", result_type_)
      .Build();
}

std::string FrameSkimmer::Outline() const {
  if (is_batch_) return "[]";  // It is quoted or cut short, and no one member is to blame.
  return JsonObject()
      .Json("jsonrpc", jsonrpc_)
      .Json("id", id_)
      .Json("method", method_)
      .Json("params", has_task_ ? R"({"task":{}})" : "")
      .Json("result", has_result_ ? ResultOutline() : "")
      .Json("error", error_)
      .Build();
}

}  // namespace understudy
