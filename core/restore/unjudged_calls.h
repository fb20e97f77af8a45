// Tools' calls that returned before their tool was listed, so that what they left is not yet known.
//
// They are judged when a listing comes. If no worker ever gives a whole one, only what --journal
// and
// --pin name is known. If the listing shows a loss only after the worker has gone, the calls that
// its successor already has go on, and the next one tells of it.
#pragma once

#include <deque>

#include "core/base/check.h"
#include "core/base/ids.h"
#include "core/mcp/catalog.h"
#include "core/wire/frame.h"

namespace understudy {

class UnjudgedCalls {
 public:
  struct Entry {
    Frame request;
    WorkerId worker;
    bool failed;
    bool repeatable;  // It was a whole call: it began no task and continued no round.
    bool began_task;

    void Carry(auto& field) {
      field("request", request);
      field("worker", worker);
      field("failed", failed);
      field("repeatable", repeatable);
      field("began_task", began_task);
    }
  };

  void Add(Entry call) {
    bytes_ += call.request.size();
    calls_.push_back(std::move(call));
  }
  Entry TakeOldest() {
    UNDERSTUDY_CHECK(!empty());
    Entry call = std::move(calls_.front());
    calls_.pop_front();
    bytes_ -= call.request.size();
    return call;
  }

  const Entry& oldest() const { return calls_.front(); }
  bool empty() const { return calls_.empty(); }
  size_t size() const { return calls_.size(); }
  bool overfull() const { return size() > kMaxCalls || bytes_ > kMaxBytes; }

  // The latest whole listing of any worker: the judge of last resort.
  void OnToolsListed(SharedCatalog tools) { tools_seen_ = std::move(tools); }
  const SharedCatalog& tools_seen() const { return tools_seen_; }

  void Carry(auto& field) {
    field("calls", calls_);
    field("bytes", bytes_);
    field("tools_seen", tools_seen_);
  }

 private:
  static constexpr size_t kMaxCalls = 1024;
  static constexpr ByteCount kMaxBytes = Mebibytes(64);

  std::deque<Entry> calls_;
  ByteCount bytes_;
  SharedCatalog tools_seen_;
};

}  // namespace understudy
