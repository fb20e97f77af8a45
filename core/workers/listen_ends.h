// A worker's last words for listens, which we pass on if it turns out not to be dying.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>

#include "core/base/units.h"
#include "core/wire/frame.h"

namespace understudy {

class ListenEnds {
 public:
  struct End {
    RequestId listen;
    SharedText line;
    Instant due;  // No earlier than any before it.
    bool operator==(const End&) const = default;
  };

  // Returns false if that listen has ended already.
  bool Add(End end) {
    if (std::ranges::count(ends_, end.listen, &End::listen) > 0) return false;
    ends_.push_back(std::move(end));
    return true;
  }
  void Forget(const RequestId& listen) {
    std::erase_if(ends_, [&](const End& end) { return end.listen == listen; });
  }
  std::optional<End> TakeDue(Instant now) {
    if (!IsDue(deadline(), now)) return std::nullopt;
    End end = std::move(ends_.front());
    ends_.pop_front();
    return end;
  }

  Deadline deadline() const { return ends_.empty() ? Deadline() : ends_.front().due; }
  bool operator==(const ListenEnds&) const = default;

 private:
  std::deque<End> ends_;
};

}  // namespace understudy
