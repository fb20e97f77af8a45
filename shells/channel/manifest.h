// The text of a channel's pointer and of a release's manifest, as libmcp lays them out. Nothing
// here touches a file, and any bytes may be passed. Errors give the cause; the caller adds which
// file it was.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/release.h"

namespace understudy {

inline constexpr size_t kMaxPointerBytes = size_t{8} << 10;
inline constexpr size_t kMaxManifestBytes = size_t{64} << 10;
inline constexpr size_t kMaxServerNameBytes = 64;

bool IsServerNameCharacter(char character);
bool IsLabel(std::string_view text);

// The absolute path of the manifest that the pointer names.
absl::StatusOr<std::string> ParsePointer(std::string_view text);

// Unknown members are allowed. The provenance becomes one line of "name=value" words.
absl::StatusOr<Release> ParseManifest(std::string_view text);

// Each fails rather than give text that its parser would refuse. Provenance is not written.
absl::StatusOr<std::string> FormatPointer(const std::string& manifest_path);
absl::StatusOr<std::string> FormatManifest(const Release& release);

}  // namespace understudy
