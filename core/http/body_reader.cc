#include "core/http/body_reader.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/base/text.h"

namespace understudy {
namespace {

constexpr size_t kLongestField = 4096;

}  // namespace

std::vector<RawLine> BodyReader::Feed(std::string_view piece) {
  while (!piece.empty()) {
    if (std::exchange(after_return_, false) && piece.front() == '\n') piece.remove_prefix(1);
    const auto end = static_cast<size_t>(
        std::ranges::find_if(piece, [](char byte) { return byte == '\n' || byte == '\r'; }) -
        piece.begin());
    format_ == Format::kJson ? AddData(piece.substr(0, end)) : OnLinePiece(piece.substr(0, end));
    if (end == piece.size()) break;
    after_return_ = piece[end] == '\r';
    piece.remove_prefix(end + 1);
    // In JSON a line break can only be spacing.
    if (format_ == Format::kEvents) {
      OnLineEnd();
    } else if (has_data_) {
      AddData(" ");
    }
  }
  return std::exchange(lines_, {});
}

std::vector<RawLine> BodyReader::Finish() {
  EndMessage();
  return std::exchange(lines_, {});
}

void BodyReader::OnLinePiece(std::string_view piece) {
  for (; !in_data_ && !piece.empty(); piece.remove_prefix(1)) {
    if (field_.size() == kLongestField) return;
    field_ += piece.front();
    if (field_ == kByteOrderMark) field_.clear();
    in_data_ = data_begins_ = field_ == "data:";
    if (in_data_ && has_data_) AddData(" ");
  }
  if (piece.empty()) return;
  if (std::exchange(data_begins_, false) && piece.front() == ' ') piece.remove_prefix(1);
  AddData(piece);
}

void BodyReader::OnLineEnd() {
  const std::string line = std::exchange(field_, {});
  if (std::exchange(in_data_, false) || line.size() == kLongestField) return;
  if (line.empty()) {
    if (event_id_) last_event_id_ = std::exchange(event_id_, std::nullopt);
    return EndMessage();
  }
  const size_t colon = std::min(line.find(':'), line.size());
  const std::string_view name = std::string_view(line).substr(0, colon);
  std::string_view value = std::string_view(line).substr(std::min(colon + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);
  if (name == "event") is_message_ = value.empty() || value == "message";
  if (name == "id" && value.find('\0') == std::string_view::npos) event_id_ = value;
  uint32_t milliseconds = 0;
  const auto parsed = std::from_chars(value.data(), value.data() + value.size(), milliseconds);
  if (name == "retry" && parsed.ec == std::errc() && parsed.ptr == value.data() + value.size())
    retry_ = std::chrono::milliseconds(milliseconds);
}

void BodyReader::AddData(std::string_view data) {
  while (!data.empty()) {
    has_data_ = true;
    const std::span<char> space = splitter_.Space();
    const size_t count = data.copy(space.data(), space.size());
    splitter_.Commit(count);
    data.remove_prefix(count);
    splitter_.Next();  // There is no newline, so this only lets go of what is over the limit.
  }
}

void BodyReader::EndMessage() {
  std::optional<RawLine> line = splitter_.Finish();
  if (std::exchange(is_message_, true) && line) lines_.push_back(*std::move(line));
  has_data_ = false;
}

}  // namespace understudy
