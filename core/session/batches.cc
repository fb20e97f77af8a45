#include "core/session/batches.h"

namespace understudy {

BatchId Batches::Open(size_t members) {
  open_.emplace(Increment(last_), Pending{members, {}});
  return last_;
}

std::optional<SharedText> Batches::CompleteMember(BatchId batch, std::string_view response) {
  ++moves_;
  Pending& pending = open_.at(batch);
  if (!response.empty()) {
    pending.joined.append(pending.joined.empty() ? "[" : ",").append(response);
    bytes_ += {response.size() + 1};
  }
  if (--pending.incomplete > 0) return std::nullopt;
  std::string joined = std::move(pending.joined);
  open_.erase(batch);
  bytes_ -= {joined.size()};
  if (joined.empty()) return std::nullopt;
  return SharedText(std::move(joined) + "]");
}

}  // namespace understudy
