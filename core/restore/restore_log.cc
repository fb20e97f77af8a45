#include "core/restore/restore_log.h"

#include <algorithm>

#include "core/base/check.h"
#include "core/base/ids.h"

namespace understudy {
namespace {

constexpr int kMaxCasualties = 2;
constexpr ByteCount kMaxBytes = Mebibytes(8);

size_t MaxEntries(RestoreLog::Kind kind) {
  return kind == RestoreLog::Kind::kSubscription ? 65'536 : 1024;
}

}  // namespace

bool RestoreLog::Record(Kind kind, const std::string& key, const Frame& request) {
  Erase(kind, key);
  if (!HasRoom(kind, request)) return false;
  Usage& usage = usage_[static_cast<size_t>(kind)];
  ++usage.entries;
  usage.bytes += request.size();
  stamps_.emplace(Key(kind, key), Increment(latest_));
  entries_.emplace(latest_, Entry{kind, latest_, request});
  return true;
}

bool RestoreLog::Erase(Kind kind, const std::string& key) {
  const auto stamp = stamps_.find({kind, key});
  if (stamp == stamps_.end()) return false;
  Usage& usage = usage_[static_cast<size_t>(kind)];
  --usage.entries;
  usage.bytes -= entries_.extract(stamp->second).mapped().request.size();
  stamps_.erase(stamp);
  return true;
}

void RestoreLog::Cut(Stamp first) {
  if (Holds(first) && entries_.at(first).kind == Kind::kCheckpoint)
    return static_cast<void>(Erase(Kind::kCheckpoint, {}));
  std::vector<std::string> keys;
  for (const auto& [key, stamp] : stamps_) {
    if (key.first == Kind::kJournal && stamp >= first) keys.push_back(key.second);
  }
  for (const std::string& key : keys) Erase(Kind::kJournal, key);
}

bool RestoreLog::OnCasualty(Stamp stamp) {
  if (++casualties_ < kMaxCasualties) return false;
  casualties_ = 0;
  Cut(stamp);
  return true;
}

bool RestoreLog::Has(Kind kind, const std::string& key) const {
  return usage(kind).entries > 0 && stamps_.contains({kind, key});
}

const RestoreLog::Entry* RestoreLog::Find(Kind kind, const std::string& key) const {
  const auto stamp = stamps_.find({kind, key});
  return stamp == stamps_.end() ? nullptr : &entries_.at(stamp->second);
}

bool RestoreLog::HasRoom(Kind kind, const Frame& request) const {
  if (kind == Kind::kCheckpoint) return true;  // There is one, and it has a limit of its own.

  return usage(kind).entries < MaxEntries(kind) && usage(kind).bytes + request.size() <= kMaxBytes;
}

std::vector<RestoreLog::Entry> RestoreLog::After(Stamp stamp) const {
  std::vector<Entry> later;
  for (auto at = entries_.upper_bound(stamp); at != entries_.end(); ++at)
    later.push_back(at->second);
  std::stable_sort(later.begin(), later.end(),
                   [](const Entry& left, const Entry& right) { return left.kind < right.kind; });
  return later;
}

std::vector<Frame> RestoreLog::Requests(Kind kind) const {
  std::vector<Frame> requests;
  for (const auto& [stamp, entry] : entries_) {
    if (entry.kind == kind) requests.push_back(entry.request);
  }
  return requests;
}

void RestoreLog::CheckInvariants() const {
  size_t counted = 0;
  for (const Usage& usage : usage_) counted += usage.entries;
  UNDERSTUDY_CHECK(counted == entries_.size() && stamps_.size() == entries_.size());
  for (const auto& [key, stamp] : stamps_) UNDERSTUDY_CHECK(entries_.at(stamp).kind == key.first);
}

}  // namespace understudy
