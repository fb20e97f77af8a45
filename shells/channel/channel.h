// Reads a release channel, and vouches for the files behind it:
//
//   stable.json                         the pointer, which names a manifest
//   releases/GENERATION/manifest.json
//   releases/GENERATION/EXECUTABLE
//
// These functions hash the executable, so they block; any thread may call them. Errors name the
// file, the cause and the remedy.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/release.h"

namespace understudy {

inline constexpr const char* kReleasesFolder = "releases";
// In a generation's folder: the pointer that its publishing replaced.
inline constexpr const char* kPreviousName = "previous.json";

// The release that the pointer names, provided that all three files are regular, the user's own
// and writable by nobody else, that each lies where the layout puts it, that the executable
// passes VerifyExecutable, and that its tree, if it has one, is as it was published.
absl::StatusOr<Release> ReadChannel(const std::string& pointer_path);

// What ReadChannel would return if the pointer named `manifest_path`.
absl::StatusOr<Release> ReadRelease(const std::string& pointer_path,
                                    const std::string& manifest_path);

// Checks the executable's kind, owner, mode and digest. Due before every start, since the file may
// have changed after its release was read.
absl::Status VerifyExecutable(const Release& release);

}  // namespace understudy
