#include "shells/platform/line_reader.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <utility>

namespace understudy {
namespace {

constexpr ssize_t kDefaultPipeSize = ssize_t{64} * 1024;
constexpr size_t kLongestTextLine = size_t{16} * 1024;

ReadResult ResultOf(ssize_t count) {
  if (count > 0) return count >= kDefaultPipeSize ? ReadResult::kFull : ReadResult::kSome;
  return count < 0 && (errno == EAGAIN || errno == EINTR) ? ReadResult::kNothing : ReadResult::kEnd;
}

size_t UnfinishedBytes(std::string_view utf8) {
  for (size_t back = 1; back <= std::min<size_t>(3, utf8.size()); ++back) {
    const auto ones =
        static_cast<size_t>(std::countl_one(static_cast<uint8_t>(utf8[utf8.size() - back])));
    if (ones != 1) return ones > back ? back : 0;
  }
  return 0;
}

}  // namespace

ReadResult LineReader::Read(int descriptor) {
  const std::span<char> space = splitter_.Space();
  const ssize_t count = read(descriptor, space.data(), space.size());
  const ReadResult result = ResultOf(count);
  if (count > 0) splitter_.Commit(count);
  if (count > 0) bytes_read_ += {static_cast<uint64_t>(count)};
  if (result == ReadResult::kEnd) End();
  return result;
}

std::optional<RawLine> LineReader::Next() {
  std::optional<RawLine> raw = splitter_.Next();
  if (!raw && ended_) raw = splitter_.Finish();
  return raw;
}

ReadResult TextReader::Read(int descriptor) {
  std::array<char, kLongestTextLine> chunk;
  const ssize_t count = read(descriptor, chunk.data(), chunk.size());
  const ReadResult result = ResultOf(count);
  if (count > 0) pending_.append(chunk.data(), count);
  fresh_.assign(chunk.data(), std::max<ssize_t>(count, 0));
  if (count > 0) bytes_read_ += {static_cast<uint64_t>(count)};
  return result;
}

std::string TextReader::Take(bool all) {
  size_t whole = pending_.rfind('\n') + 1;  // 0 if there is none.
  if (whole < pending_.size() && (all || pending_.size() - whole >= kLongestTextLine)) {
    pending_ += '\n';
    whole = pending_.size();
  }
  std::string lines = pending_.substr(0, whole);
  pending_.erase(0, whole);
  return lines;
}

void TextReader::Preload(const std::string& unused) {
  pending_ = unused;
  half_character_ = unused.substr(unused.size() - UnfinishedBytes(unused));
}

std::string TextReader::TakeFresh(bool all) {
  std::string text = half_character_ + std::exchange(fresh_, {});
  half_character_ = text.substr(text.size() - (all ? 0 : UnfinishedBytes(text)));
  text.resize(text.size() - half_character_.size());
  return text;
}

}  // namespace understudy
