// State in a worker that no successor can be given.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/check.h"
#include "core/base/ids.h"
#include "core/mcp/catalog.h"
#include "core/mcp/setup.h"
#include "core/wire/frame.h"

namespace understudy {

// The calls that may have set something up in the worker, such as the chosen database. We cannot
// restore that, so the model must hear of its loss.

// Enough of a request to show it to the model, and to know it again.
struct Gist {
  static Gist Of(const Frame& request);
  bool operator==(const Gist& other) const { return digest == other.digest && tool == other.tool; }

  std::string tool;       // Or its method.
  std::string arguments;  // Abridged. They must stay out of the log.
  size_t digest = 0;

  void Carry(auto& field) {
    field("tool", tool);
    field("arguments", arguments);
    field("digest", digest);
  }
};

struct LostSetups {
  bool any() const { return !calls.empty() || incomplete; }

  // Oldest first.
  std::vector<Gist> calls = {};
  bool incomplete = false;  // There were others.
  // Repeating them in order gives just what was lost: none was left out, or moved by a repeat.
  bool exact = true;
  bool named = false;  // A name or a statement said that one was a setup.
  bool had_transaction = false;
  // Any call of a listed tool stands for the listed one.
  bool by_name = false;

  void Carry(auto& field) {
    field("calls", calls);
    field("incomplete", incomplete);
    field("exact", exact);
    field("named", named);
    field("had_transaction", had_transaction);
    field("by_name", by_name);
  }
  bool operator==(const LostSetups&) const = default;
};

class Setups {
 public:
  static constexpr size_t kMostCalls = 12;

  // The call has taken effect, or may have.
  void Record(const Frame& call, const Setup& setup, bool writes);
  // A setup that `failed` has set nothing up, but `cd a && false` has.
  void OnAnswered(const Frame& call, const Setup& setup, bool writes, bool failed);
  // The worker is being replaced at somebody's request, so only evident setups count.
  void OnRestartAsked() { restart_asked_ = true; }

  // The session lives in a new worker. `counts` may know more of a tool than was known at its call.
  LostSetups Lose(const std::function<bool(const std::string& tool, bool named)>& counts);

  bool empty() const { return entries_.empty() && dropped_ == Setup::Sign::kExcused; }
  bool in_transaction() const { return in_transaction_; }

  void Carry(auto& field) {
    field("entries", entries_);
    field("in_transaction", in_transaction_);
    field("restart_asked", restart_asked_);
    field("dropped", dropped_);
    field("reordered", reordered_);
  }
  bool operator==(const Setups&) const = default;

 private:
  struct Entry {
    Gist call;
    Setup::Sign sign;
    bool in_transaction;

    void Carry(auto& field) {
      field("call", call);
      field("sign", sign);
      field("in_transaction", in_transaction);
    }
    bool operator==(const Entry&) const = default;
  };

  void EndTransaction();
  void MakeRoom();

  std::vector<Entry> entries_;
  bool in_transaction_ = false;
  bool restart_asked_ = false;
  Setup::Sign dropped_ = Setup::Sign::kExcused;  // Of the most telling call that is listed no more.
  bool reordered_ = false;
};

// State in the server's memory that no successor can be given.
class PinnedState {
 public:
  struct Pin {
    WorkerId worker;
    std::string cause;
    bool until_checkpoint = false;  // It stands in for one that we could not get.

    void Carry(auto& field) {
      field("worker", worker);
      field("cause", cause);
      field("until_checkpoint", until_checkpoint);
    }
    bool operator==(const Pin&) const = default;
  };

  // Returns false if the session was pinned already. The first cause stands, unless it may pass.
  bool PinTo(Pin pin) {
    if (pin_ && (pin.until_checkpoint || !pin_->until_checkpoint)) return false;
    pin_ = std::move(pin);
    return true;
  }
  void OnCheckpoint() {
    if (pin_ && pin_->until_checkpoint) pin_.reset();
  }
  // Returns the pin, if it was to `worker`.
  std::optional<Pin> Release(WorkerId worker) {
    return pin_ && pin_->worker == worker ? std::exchange(pin_, std::nullopt) : std::nullopt;
  }
  const std::optional<Pin>& pin() const { return pin_; }

  void Carry(auto& field) { field("pin", pin_); }
  bool operator==(const PinnedState&) const = default;

 private:
  std::optional<Pin> pin_;
};

// Tools' calls that returned before their tool was listed, so that what they left is not yet known.
//
// They are judged when a listing comes. If no worker ever gives a whole one, only what --journal
// and
// --pin name is known. If the listing shows a loss only after the worker has gone, the calls that
// its successor already has go on, and the next one tells of it.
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
    bool operator==(const Entry&) const = default;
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
  bool operator==(const UnjudgedCalls&) const = default;

 private:
  static constexpr size_t kMaxCalls = 1024;
  static constexpr ByteCount kMaxBytes = Mebibytes(64);

  std::deque<Entry> calls_;
  ByteCount bytes_;
  SharedCatalog tools_seen_;
};

}  // namespace understudy
