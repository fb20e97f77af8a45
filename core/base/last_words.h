// Reads, from what a program printed as it failed, whether another copy was in its way.
#pragma once

#include <string_view>

namespace understudy {

enum class Complaint { kNone, kConflict, kOtherError };

// kConflict is for a line that says that an address is in use, or that a lock is held.
Complaint ComplaintIn(std::string_view line);

// The last complaint counts, since a traceback quotes code, and a warning need not be the cause.
bool BlamesAConflict(std::string_view output);

}  // namespace understudy
