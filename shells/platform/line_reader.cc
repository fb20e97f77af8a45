#include "shells/platform/line_reader.h"

#include <unistd.h>

#include <array>
#include <cerrno>

namespace understudy {
namespace {

constexpr ssize_t kDefaultPipeSize = ssize_t{64} * 1024;
constexpr size_t kLongestTextLine = size_t{16} * 1024;

ReadResult ResultOf(ssize_t count) {
  if (count > 0) return count >= kDefaultPipeSize ? ReadResult::kFull : ReadResult::kSome;
  return count < 0 && (errno == EAGAIN || errno == EINTR) ? ReadResult::kNothing : ReadResult::kEnd;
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

}  // namespace understudy
