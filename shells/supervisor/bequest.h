// How the parts of a shell pass to the program that takes a session over. Each has a Bequeath(),
// which changes nothing, since the upgrade may yet fail; and a way to inherit.

#pragma once

#include <fcntl.h>

#include "proto/hand_over.pb.h"
#include "shells/platform/descriptor.h"

namespace understudy {

// Returns the number under which the next program finds `descriptor`.
inline int Leave(v1::HandOver& hand_over, int descriptor) {
  if (descriptor < 0) return 0;
  hand_over.add_descriptors(descriptor);
  return descriptor;
}

inline Descriptor Inherit(int number) {
  return number > 0 && fcntl(number, F_SETFD, FD_CLOEXEC) == 0 ? Descriptor(number) : Descriptor();
}

}  // namespace understudy
