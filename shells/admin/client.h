// Finds running instances, and calls their admin service.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/admin.pb.h"

namespace understudy {

using Instance = v1::InstanceList::Instance;
using Instances = std::vector<Instance>;

enum class Patience {
  kFull,
  // Gives up on those that are far slower than the rest.
  kBrief,
};

// Every instance in the runtime folder, by name and pid. They are asked all at once, and one that
// does not answer is listed with its problem. Dead sockets are removed.
absl::StatusOr<Instances> ListInstances(Patience patience = Patience::kFull);
// The same for the windows of every hub. The worker of each is its hub.
absl::StatusOr<Instances> ListWindows();

// Drops those whose name or pid is not `target`, unless that is empty.
void KeepMatches(Instances& instances, const std::string& target);

// `target` is a name, a pid or a socket's path; it may be empty if one instance runs. The instance
// that is returned has a status. Several that match are an error, and are left in `several`.
absl::StatusOr<Instance> FindInstance(const std::string& target, Instances* several = nullptr);

// These two return when the history, or with `follow` the session, has ended.
absl::Status ReadEvents(const Instance& instance, bool follow,
                        const std::function<void(const v1::LifecycleEvent&)>& on_event);
absl::Status ReadLogs(const Instance& instance, bool follow,
                      const std::function<void(const v1::LogLine&)>& on_line);

// `on_event` gets each event from the request to the outcome, as it happens.
absl::StatusOr<v1::RolloverResponse> RequestRollover(
    const Instance& instance, bool force,
    const std::function<void(const v1::LifecycleEvent&)>& on_event);

absl::StatusOr<v1::UpgradeResponse> RequestUpgrade(Instance instance);

}  // namespace understudy
