// Moves a release channel forward and back.
//
// The pointer is replaced by one rename, after all that it will name is on disk: killed at any
// moment, or by a power cut, the channel holds the old release or the new one. Changes to channels
// that share a folder wait for each other. Files are private to the user, whatever the umask.
//
// Every publication is a new generation, whose folder also holds `previous.json`, a pointer to the
// release that it replaced. The history therefore moves with that same rename, and adds nothing to
// the pointer or the manifest.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/release.h"

namespace understudy {

struct PublishRequest {
  std::string channel;           // The pointer's path; it and its folders need not exist.
  std::string name;              // Empty: the current release's, else from the executable.
  std::optional<Epochs> epochs;  // None: stateless.
  std::string executable;        // Searched on PATH if it has no slash.
  std::vector<std::string> arguments;
  std::string label = {};
  std::string tree = {};  // A folder to freeze, in the place of the executable.
};

// Copies the executable into a new generation, lets `prove` try the copy, and points the channel
// at it. Refuses a release that cannot follow the current one. If `prove` fails, its error is
// returned and the generation is removed.
absl::StatusOr<Release> Publish(const PublishRequest& request,
                                const std::function<absl::Status(const Release&)>& prove);

// Points the channel at the release before the current one, and returns it; repeated, it walks
// further back. The current executable may be damaged. Refuses if the earlier release is, or if it
// cannot read the state that the current one writes.
absl::StatusOr<Release> Rollback(const std::string& channel);

// The release that the channel names, unverified, and so without reading its executable.
absl::StatusOr<Release> PeekChannel(const std::string& channel);

struct PublishedRelease {
  Release release;
  std::chrono::system_clock::time_point published_at;
  bool current = false;
};
// Newest first, with those that were rolled back, and unverified.
absl::StatusOr<std::vector<PublishedRelease>> ListReleases(const std::string& channel);

// The command by which each release shows among the processes. None if the channel cannot be read.
std::vector<std::vector<std::string>> ExecutablesOf(const std::string& channel);

}  // namespace understudy
