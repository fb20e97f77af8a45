#include "core/session/stand_in.h"

namespace understudy {

bool Snapshots::SetKey(std::string key, Instant now) {
  if (key.empty() || key == key_) return false;
  earlier_key_ = std::exchange(key_, std::move(key));
  keyed_at_ = now;
  loaded_.reset();
  learned_ = {};
  return true;
}

std::vector<std::string> Snapshots::Keys() const {
  std::vector<std::string> keys{earlier_key_, key_};
  std::erase(keys, "");
  return keys;
}

bool Snapshots::TakeTurnToLoad() {
  if (loading_ || !awaited_since()) return false;
  loading_ = key_;
  return true;
}

void Snapshots::OnLoaded(Loaded loaded) {
  if (std::exchange(loading_, std::nullopt) == key_ && !loaded_) loaded_ = std::move(loaded);
}

std::optional<Instant> Snapshots::awaited_since() const {
  return key_.empty() || loaded_ ? std::nullopt : std::optional(keyed_at_);
}

}  // namespace understudy
