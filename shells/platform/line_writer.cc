#include "shells/platform/line_writer.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace understudy {
namespace {

constexpr size_t kLargestGathered = size_t{32} * 1024;
constexpr size_t kPiecesPerWrite = 16;

}  // namespace

void LineWriter::AddLine(const SharedText& line) {
  if (line.size() < kLargestGathered) {
    AddText(line.view());
  } else {
    if (!gathered_.empty()) chunks_.emplace_back(std::exchange(gathered_, {}));
    chunks_.push_back(line);
    unwritten_ += line.size();
  }
  gathered_ += '\n';
  ++unwritten_;
}

void LineWriter::AddText(std::string_view text) {
  if (gathered_.size() >= kLargestGathered) chunks_.emplace_back(std::exchange(gathered_, {}));
  gathered_ += text;
  unwritten_ += text.size();
}

ssize_t LineWriter::Write(int descriptor, std::span<iovec> pieces) const {
  if (is_blocking_socket_) {
    msghdr message{};
    message.msg_iov = pieces.data();
    message.msg_iovlen = pieces.size();
    return sendmsg(descriptor, &message, MSG_DONTWAIT);
  }
  if (pieces.size() == 1) return write(descriptor, pieces[0].iov_base, pieces[0].iov_len);
  return writev(descriptor, pieces.data(), static_cast<int>(pieces.size()));
}

LineWriter::Result LineWriter::Flush(int descriptor) {
  while (unwritten_ > 0) {
    std::array<iovec, kPiecesPerWrite> pieces;
    size_t count = 0;
    size_t offered = 0;
    for (; count < pieces.size() && count <= chunks_.size(); ++count) {
      std::string_view piece = count < chunks_.size() ? chunks_[count].view() : gathered_;
      piece.remove_prefix(count == 0 ? offset_ : 0);
      pieces[count] = {const_cast<char*>(piece.data()), piece.size()};
      offered += piece.size();
    }
    const ssize_t written = Write(descriptor, std::span(pieces).first(count));
    if (written < 0) return errno == EAGAIN || errno == EINTR ? Result::kBlocked : Result::kBroken;
    Consume(written);
    if (static_cast<size_t>(written) < offered) return Result::kBlocked;
  }
  return Result::kDrained;
}

void LineWriter::Consume(size_t count) {
  unwritten_ -= count;
  offset_ += count;
  while (!chunks_.empty() && offset_ >= chunks_.front().size()) {
    offset_ -= chunks_.front().size();
    chunks_.pop_front();
  }
  if (unwritten_ == 0) {
    gathered_.clear();
    offset_ = 0;
  }
}

}  // namespace understudy
