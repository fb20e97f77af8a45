#include "shells/platform/standard_stream.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "shells/platform/linux.h"

namespace understudy {

StandardStream::StandardStream(int number) : number_(number) {
  struct stat kind {};
  if (fstat(number, &kind) != 0 || S_ISREG(kind.st_mode)) return;
  is_blocking_socket_ = S_ISSOCK(kind.st_mode) && number != STDIN_FILENO;
  if (is_blocking_socket_) return;
  if (isatty(number) != 0 || (number == STDERR_FILENO && S_ISFIFO(kind.st_mode))) {
    reopened_ = ReopenNonBlocking(number, number == STDIN_FILENO ? O_RDONLY : O_WRONLY);
    if (reopened_) return;
  }
  const int flags = fcntl(number, F_GETFL);
  if ((flags & O_NONBLOCK) == 0 && fcntl(number, F_SETFL, flags | O_NONBLOCK) == 0)
    flags_to_restore_ = flags;
}

StandardStream::~StandardStream() {
  if (flags_to_restore_) fcntl(number_, F_SETFL, *flags_to_restore_);
}

void EnsureStandardStreams() {
  for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDWR);  // It takes the lowest free number.
  }
}

}  // namespace understudy
