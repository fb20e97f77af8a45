// Our stdin, stdout or stderr, made safe for a loop that must never block.
//
// Whether a descriptor blocks is shared by every process that holds it. Our stderr is usually the
// client's own, and a terminal is the user's shell's, so neither may have that changed.
#pragma once

#include <optional>

#include "shells/platform/descriptor.h"

namespace understudy {

class StandardStream {
 public:
  explicit StandardStream(int number);
  StandardStream(const StandardStream&) = delete;
  ~StandardStream();

  int get() const { return reopened_ ? reopened_.get() : number_; }

  // It could not be made non-blocking, but can be written without waiting.
  bool is_blocking_socket() const { return is_blocking_socket_; }

 private:
  int number_;
  Descriptor reopened_;
  std::optional<int> flags_to_restore_;
  bool is_blocking_socket_ = false;
};

// Opens /dev/null for any of the three that is closed, so that no other file takes its number.
void EnsureStandardStreams();

}  // namespace understudy
