// Starts a program that is none of a server's: it is in a session of its own, and outlives us.

#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "shells/platform/descriptor.h"

namespace understudy {

struct Detached {
  pid_t pid;          // It is our child, and so ours to reap.
  Descriptor errors;  // Its stderr, if that was asked for. It does not block.
};

// No shell is involved. It has our environment and `variables`, no stdout, and no stdin
// but `input`.
absl::StatusOr<Detached> StartDetached(const std::string& program, std::vector<std::string> words,
                                       std::vector<std::string> variables, bool reads_errors,
                                       int input = -1);

}  // namespace understudy
