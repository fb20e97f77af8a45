#include "core/wire/skimmer.h"

#include <utility>

#include "core/base/text.h"
#include "core/wire/json_text.h"
#include "core/wire/json_view.h"
#include "core/wire/line.h"

namespace understudy {
namespace {

constexpr size_t kMaxToken = size_t{64} * 1024;
constexpr size_t kMaxBatchBytes = size_t{1024} * 1024;

}  // namespace

void Skimmer::Feed(std::string_view piece) {
  for (const char byte : piece) {
    if (!in_string_) {
      FeedStructure(byte);
      continue;
    }
    Keep(byte);
    if (!escaped_ && byte == '"') in_string_ = false;
    escaped_ = !escaped_ && byte == '\\';
  }
}

void Skimmer::FeedStructure(char byte) {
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
      if (depth_ == 0 && is_batch_) EndBatchedFrame();
      token_.clear();
      break;
    case ':':
      if (depth_ == 1) name_ = JsonView(token_).String();
      if (depth_ == 2 && name_ == "params" && JsonView(token_).Spells("task"))
        frame_.has_task = true;
      token_.clear();
      break;
    default:
      in_string_ = byte == '"';
      if (!IsSpace(byte)) Keep(byte);
  }
}

void Skimmer::Keep(char byte) {
  if (depth_ <= 2 && token_.size() <= kMaxToken) token_ += byte;
}

void Skimmer::EndMember() {
  const std::string name = std::exchange(name_, {});
  if (name == "result" || name == "error") frame_.is_response = true;
  if (token_.size() > kMaxToken) return;
  if (name == "jsonrpc") frame_.jsonrpc = token_;
  if (name == "id") frame_.id = token_;
  if (name == "method") frame_.method = token_;
}

void Skimmer::EndBatchedFrame() {
  const Sketch frame = std::exchange(frame_, {});
  if (!batch_fits()) return;
  batch_.push_back(frame.Outline());
  batch_bytes_ += batch_.back().size();
}

bool Skimmer::batch_fits() const {
  return batch_.size() <= kMaxBatchMembers && batch_bytes_ <= kMaxBatchBytes;
}

std::string Skimmer::Outline() const {
  if (!is_batch_) return frame_.Outline();
  return batch_fits() ? JsonArray(batch_) : "[]";
}

std::string Skimmer::Sketch::Outline() const {
  return JsonObject()
      .Json("jsonrpc", jsonrpc)
      .Json("id", id)
      .Json("method", method)
      .Json("params", has_task ? R"({"task":{}})" : "")
      .Json("result", is_response ? "{}" : "")
      .Build();
}

}  // namespace understudy
