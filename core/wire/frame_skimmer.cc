#include "core/wire/frame_skimmer.h"

#include <utility>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/json/view.h"

namespace understudy {
namespace {

constexpr std::string_view kTaskType = R"("task")";

// Empty for a type that ends the call.
std::string_view KnownResultType(JsonView type) {
  if (type.Spells("task")) return kTaskType;
  return type.Spells("input_required") ? R"("input_required")" : "";
}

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
  if (depth_ == 0) {
    if (byte != '{') {  // Noise glued before the frame, or the start of a batch.
      if (!IsSpace(byte)) after_bracket_ = byte == '[';
      return;
    }
    is_batch_ = is_batch_ || after_bracket_;
    if (!found_.jsonrpc.empty()) earlier_frame_ = std::move(found_);
    found_ = {};
  }
  switch (byte) {
    case '{':
    case '[':
      ++depth_;
      break;
    case '}':
    case ']':
    case ',':
      if (depth_ <= kDeepest) EndMember();
      if (byte != ',') --depth_;
      break;
    case ':':
      if (depth_ <= kDeepest) BeginMember();
      break;
    default:
      string_.Feed(byte);
      if (!IsSpace(byte)) Keep(byte);
      return;
  }
  token_.clear();
}

void FrameSkimmer::Keep(char byte) {
  if (depth_ <= kDeepest && token_.size() <= kMaxToken) token_ += byte;
}

// What lies inside a member is found before the member ends, so here is where a namesake is undone.
void FrameSkimmer::BeginMember() {
  path_[depth_ - 1] = JsonView(token_).String();
  if (path_[0] == "params") {
    if (depth_ == 1) found_.asks_for_task = false;
    if (depth_ == 2 && path_[1] == "task") found_.asks_for_task = true;
  }
  if (depth_ == 1 && path_[0] == "result") (found_.result = {}).begun = true;
  if (depth_ == 2 && path_[0] == "result" && path_[1] == "task") {
    found_.result.has_task_id = found_.result.has_task_status = false;
  }
}

void FrameSkimmer::EndMember() {
  const std::string name = std::exchange(path_[depth_ - 1], {});
  if (depth_ == 1) {
    EndFrameMember(name);
  } else if (path_[0] == "result") {
    EndResultMember(name);
  }
}

void FrameSkimmer::EndFrameMember(std::string_view name) {
  if (name == "result") found_.result.whole = true;
  if (name == "error") found_.error = token_ == "null" ? "null" : "{}";
  // To leave out an id that cannot be kept would turn a request into a notification.
  const bool kept = !token_.empty() && token_.size() <= kMaxToken;
  if (name == "id") found_.id = kept ? token_ : "null";
  if (kept && name == "jsonrpc") found_.jsonrpc = token_;
  if (kept && name == "method") found_.method = token_;
}

void FrameSkimmer::EndResultMember(std::string_view name) {
  Result& result = found_.result;
  const JsonView value(token_);
  if (depth_ == 2 && name == "isError") result.tool_failed = value.is_true();
  if (depth_ == 2 && name == "resultType") result.type = KnownResultType(value);
  if (depth_ == 3 && path_[1] == "task") {
    if (name == "taskId") result.has_task_id = value.is_string();
    if (name == "status") result.has_task_status = true;
  }
}

std::string FrameSkimmer::Result::Outline() const {
  // Revision 2025-11-25 has no result types, and nests the task.
  const bool nests_task = type.empty() && has_task_id && has_task_status;
  return JsonObject()
      .Json("isError", tool_failed ? "true" : "")
      .Json("resultType", nests_task ? kTaskType : type)
      .Build();
}

std::string FrameSkimmer::Findings::Outline() const {
  // Some servers write that member last, and a cut may have taken it.
  const bool is_cut = result.begun && !result.whole && jsonrpc.empty();
  return JsonObject()
      .Json("jsonrpc", is_cut ? R"("2.0")" : jsonrpc)
      .Json("id", id)
      .Json("method", method)
      .Json("params", asks_for_task ? R"({"task":{}})" : "")
      .Json("result", result.whole ? result.Outline() : "")
      .Json("error", error)
      .Build();
}

std::string FrameSkimmer::Outline() const {
  if (is_batch_) return "[]";  // It is quoted or cut short, and no one member is to blame.
  return (found_.jsonrpc.empty() && earlier_frame_ ? *earlier_frame_ : found_).Outline();
}

}  // namespace understudy
