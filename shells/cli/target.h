// The instance that a command is about, whether it runs or has ended; and the times asked for.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "proto/history.pb.h"
#include "shells/admin/client.h"
#include "shells/cli/command.h"

namespace understudy {

struct Target {
  Instance instance;
  std::optional<v1::HistoryRecord> history;  // If it has ended.
};

// One that runs comes first. Of several that have ended it is the last, and stderr says so.
absl::StatusOr<Target> FindTarget(const std::string& target);

inline constexpr Option kSinceOption{
    "since", "TIME", "Only from this time on, such as 2h, 3d or '2026-01-31 14:00'"};

class Since {
 public:
  // Without the option, it admits every time.
  static absl::StatusOr<Since> From(const Arguments& arguments);
  bool Admits(const google::protobuf::Timestamp& time) const;

 private:
  explicit Since(int64_t microseconds) : microseconds_(microseconds) {}
  int64_t microseconds_;
};

// As FindTarget, but several are no error, and those of them that do not answer are reported. With
// `ended_since`, they include all that have ended since then.
absl::StatusOr<std::vector<Target>> FindTargets(const std::string& target,
                                                const Since* ended_since);

}  // namespace understudy
