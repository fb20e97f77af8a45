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
      if (byte != ',') --depth_;
      token_.clear();
      break;
    case ':':
      if (depth_ == 1) name_ = JsonView(token_).String();
      if (depth_ == 2 && name_ == "params" && JsonView(token_).Spells("task")) has_task_ = true;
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
  if (name == "result" || name == "error") is_response_ = true;
  // To leave out an id that cannot be kept would turn a request into a notification.
  const bool kept = !token_.empty() && token_.size() <= kMaxToken;
  if (name == "id") id_ = kept ? token_ : "null";
  if (kept && name == "jsonrpc") jsonrpc_ = token_;
  if (kept && name == "method") method_ = token_;
}

std::string FrameSkimmer::Outline() const {
  if (is_batch_) return "[]";  // It is quoted or cut short, and no one member is to blame.
  return JsonObject()
      .Json("jsonrpc", jsonrpc_)
      .Json("id", id_)
      .Json("method", method_)
      .Json("params", has_task_ ? R"({"task":{}})" : "")
      .Json("result", is_response_ ? "{}" : "")
      .Build();
}

}  // namespace understudy
