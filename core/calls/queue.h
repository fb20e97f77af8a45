// Calls that wait.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/action.h"
#include "core/base/check.h"
#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/calls/attended_clock.h"
#include "core/calls/call.h"
#include "core/mcp/catalog.h"
#include "core/wire/frame.h"

namespace understudy {

// Messages that wait to be sent, in arrival order.
class CallQueue {
 public:
  // The place in the order of a message that has just come, whether or not it will have to wait.
  Arrival NextArrival() { return Increment(last_arrival_); }
  Arrival last_arrival() const { return last_arrival_; }

  // A call that comes back from a lost worker takes its old place.
  void Add(Call call, Instant now);

  const Call& front() const { return waiting_.begin()->second.call; }
  Call TakeFront() { return Take(waiting_.begin()); }
  std::optional<Call> Take(const RequestId& id);

  // Removes those for which `predicate(call, waiting_since)` holds.
  template <typename Predicate>
  std::vector<Call> TakeIf(const Predicate& predicate) {
    std::vector<Call> taken;
    longest_since_.reset();
    for (auto at = waiting_.begin(); at != waiting_.end();) {
      if (predicate(at->second.call, at->second.since)) {
        taken.push_back(Take(at++));
      } else {
        if (at->second.call.is_request()) KeepEarliest(longest_since_, Deadline(at->second.since));
        ++at;
      }
    }
    return taken;
  }

  // Counts every wait from `now`, because its cause has changed.
  void RestartWaits(Instant now);

  const Call* Find(const RequestId& id) const;
  std::vector<const Call*> List() const;
  // `visit` may change a call's notes on its progress, and nothing else.
  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (auto& [arrival, waiting] : waiting_) visit(waiting.call);
  }

  bool empty() const { return waiting_.empty(); }
  size_t size() const { return waiting_.size(); }
  size_t requests() const { return arrivals_.size(); }
  ByteCount bytes() const { return bytes_; }

  // No request has waited since before this. Empty if none waits.
  std::optional<Instant> longest_since() const {
    return requests() == 0 ? Deadline() : longest_since_;
  }

  uint64_t moves() const { return moves_; }
  void CheckInvariants() const;

  void Carry(auto& field) {
    field("waiting", waiting_);
    field("last_arrival", last_arrival_);
    field("longest_since", longest_since_);
    Reindex();
  }
  bool operator==(const CallQueue&) const = default;

 private:
  struct Waiting {
    Call call;
    Instant since;

    void Carry(auto& field) {
      field("call", call);
      field("since", since);
    }
    bool operator==(const Waiting&) const = default;
  };

  Call Take(std::map<Arrival, Waiting>::iterator place);
  void Reindex();

  std::map<Arrival, Waiting> waiting_;
  std::unordered_map<RequestId, Arrival, RequestId::Hash> arrivals_;
  ByteCount bytes_;
  Arrival last_arrival_{};
  uint64_t moves_ = 0;
  std::optional<Instant> longest_since_;
};

// When the calls that wait through our doing are next shown to be alive.
class Heartbeat {
 public:
  void Start(Instant now) { KeepEarliest(due_, Deadline(now + kInterval)); }
  // Returns whether a beat is due. It is the last, unless Start() follows.
  bool TakeBeat(Instant now) {
    if (!IsDue(due_, now)) return false;
    due_.reset();
    return true;
  }
  Deadline deadline() const { return due_; }

  void Carry(auto& field) { field("due", due_); }
  bool operator==(const Heartbeat&) const = default;

 private:
  static constexpr Duration kInterval = 4s;  // Five are promised, and timers are late.

  Deadline due_;
};

// The one understudy/probe that is out, if any.
class Inquiry {
 public:
  static constexpr Duration kPatience = 5s;

  struct Question {
    RequestId call;
    Arrival arrival;
    WorkerId worker;
    ByteCount offset;  // Of its first byte, in all that the worker was sent.
    AttendedTime asked_at;
    bool operator==(const Question&) const = default;
  };

  void Begin(Question question) {
    UNDERSTUDY_CHECK(!out_);
    out_ = std::move(question);
  }
  // Returns the question, if it was put to `worker`.
  std::optional<Question> End(WorkerId worker) {
    return IsWith(worker) ? std::exchange(out_, std::nullopt) : std::nullopt;
  }

  const std::optional<Question>& out() const { return out_; }
  bool IsWith(WorkerId worker) const { return out_ && out_->worker == worker; }
  std::optional<AttendedTime> deadline() const {
    return out_ ? std::optional(out_->asked_at + kPatience) : std::nullopt;
  }
  bool operator==(const Inquiry&) const = default;

 private:
  std::optional<Question> out_;
};

// Calls of understudy_status and understudy_reload, which understudy answers itself.
struct AgentCall {
  struct Reload {
    Ticket ticket;
    SharedCatalog tools_before;
    std::optional<action::RolloverOutcome> outcome;
    bool operator==(const Reload&) const = default;
  };

  Call call;
  std::optional<Reload> reload;  // Empty for a status.
  bool operator==(const AgentCall&) const = default;
};

// The tickets of these calls are the upper half of all tickets; the shells have the lower.
inline constexpr uint64_t kFirstAgentTicket = uint64_t{1} << 63U;

class AgentCalls {
 public:
  bool full() const { return waiting_.size() == kMaxWaiting; }
  void Add(AgentCall call) {
    UNDERSTUDY_CHECK(!full());
    waiting_.push_back(std::move(call));
  }

  void OnOutcome(const action::RolloverOutcome& outcome) {
    for (AgentCall& call : waiting_) {
      if (call.reload && call.reload->ticket == outcome.ticket) call.reload->outcome = outcome;
    }
  }

  template <typename Predicate>
  std::vector<AgentCall> TakeIf(const Predicate& predicate) {
    std::vector<AgentCall> taken;
    std::erase_if(waiting_, [&](const AgentCall& call) {
      if (!predicate(call)) return false;
      taken.push_back(call);
      return true;
    });
    return taken;
  }

  bool Has(const RequestId& id) const {
    return std::ranges::any_of(waiting_,
                               [&](const AgentCall& each) { return each.call.request->id == id; });
  }
  const std::vector<AgentCall>& waiting() const { return waiting_; }
  // `visit` may change a call's notes on its progress, and nothing else.
  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (AgentCall& each : waiting_) visit(each.call);
  }
  bool operator==(const AgentCalls&) const = default;

 private:
  static constexpr size_t kMaxWaiting = 32;

  std::vector<AgentCall> waiting_;
};

}  // namespace understudy
