// Where the windows of one server find their hub, and how that hub comes to be the only one.

#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "shells/admin/sockets.h"
#include "shells/platform/descriptor.h"

namespace understudy {

// `key` names the server. Fails unless the runtime folder is ours alone.
absl::StatusOr<std::string> HubSocketPath(const std::string& key);

struct HubPlace {
  std::string socket;
  std::optional<std::string> config_text;  // What --config held when the window began.
};

// Runs this program again, with our arguments, as a hub. Returns the read end of its stderr.
absl::StatusOr<Descriptor> StartHub(const HubPlace& place);
// Call first. In such a run, it leaves the window's session and process tree, and returns true.
bool BecomeHubIfAsked();

// Held for as long as the hub or its worker runs, so that the next loads what this one has saved.
class HubLock {
 public:
  // Waits for a hub that is ending. Empty if another listens at `socket`.
  static absl::StatusOr<std::optional<HubLock>> Take(const std::string& socket);
  HubLock(HubLock&&) = default;
  ~HubLock();

 private:
  HubLock(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}

  std::string path_;
  Descriptor file_;
};

}  // namespace understudy
