#include "core/session/published_catalogs.h"

#include <algorithm>

namespace understudy {
namespace {

constexpr size_t kRemembered = 256;

size_t HashOf(JsonView cursor) { return std::hash<std::string>()(cursor.String()); }

}  // namespace

void Cursors::OnIssued(Method listing, const Frame& response, bool by_current_catalog) {
  const JsonView cursor = response->body["nextCursor"];
  if (!cursor.is_string()) return;
  if (recent_.size() == kRemembered) recent_.pop_back();
  recent_.push_front({listing, HashOf(cursor), !by_current_catalog});
}

void Cursors::Expire(Method listing) {
  for (Cursor& cursor : recent_) cursor.expired = cursor.expired || cursor.listing == listing;
}

bool Cursors::IsExpired(const Frame& request) const {
  if (!IsListing(request->method) || !request->body["cursor"].is_string()) return false;
  const size_t hash = HashOf(request->body["cursor"]);
  const auto latest = std::find_if(recent_.begin(), recent_.end(), [&](const Cursor& cursor) {
    return cursor.listing == request->method && cursor.hash == hash;
  });
  return latest != recent_.end() && latest->expired;
}

}  // namespace understudy
