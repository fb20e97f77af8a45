// Checks what no trace can show: what each worker really read, and what state it really holds.
//
// Every request of the simulated client carries a serial number, and every tool result says which
// number ran on which worker. So the witness needs no ids, no byte counts and no catalog.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/action.h"
#include "core/base/ids.h"
#include "core/wire/frame.h"
#include "shells/testing/sim/verdicts.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

class Witness {
 public:
  explicit Witness(World& world) : world_(world) {}

  struct Request {
    RequestId id;
    bool after_handshake = false;
  };

  // Returns the serial number that the request must carry.
  uint64_t Register(Request request);

  void OnSent(WorkerId worker, const Frame& frame);

  // The worker has read the frame, or at least its first byte.
  void OnRead(WorkerId worker, const Frame& frame);

  void OnResponse(uint64_t serial, const Frame& response);
  void OnCancelled(uint64_t serial) { histories_[serial].over = true; }
  void OnWorkerLine(WorkerId worker, const Line& line);
  void OnSentToClient(const Line& line);
  // Calls may fail for want of a worker, even in a gentle session.
  void OnBrokenCodeStarted() { broken_code_ran_alone_ |= !serving_; }
  bool WasActivated(WorkerId worker) { return memories_[worker].activated; }
  bool is_closing() const { return closing_; }
  bool has_server() const { return serving_.has_value(); }
  void OnLog(const action::Log& log);

  std::vector<Violation> TakeViolations() { return std::exchange(violations_, {}); }

 private:
  struct History {
    Request request;
    int sends = 0;
    int readers = 0;
    bool said_not_started = false;
    std::optional<std::string> journal_key;
    bool pins = false;
    bool counts = false;
    bool is_probed = false;
    bool sets_context = false;
    bool assumes_role = false;  // A setup whose name does not say so.
    double progress = 0;
    bool over = false;
    bool confirmed = false;  // The client got the worker's own verdict, good or bad.
  };

  struct Memory {
    bool initialize = false;
    bool initialized = false;
    bool activated = false;
    RequestId awaited_page;
    bool listed_tools = false;                 // To the last page, for understudy.
    std::set<uint64_t> counted;                // The serial numbers in its checkpoint.
    std::map<std::string, uint64_t> restored;  // The serial of each key's latest private call.
  };

  // State that the client has seen confirmed.
  struct Confirmed {
    WorkerId worker;
    uint64_t serial;
  };

  // Empty for a private request, even one that repeats a frame of the client's.
  History* HistoryOf(WorkerId worker, const Frame& frame);
  bool AreContractsKnown() const;
  void CheckRepeat(const History& history, const Frame& frame);
  void CheckState(WorkerId worker, const Frame& call);
  void CheckProgress(const Frame& progress);

  World& world_;
  std::vector<History> histories_;
  std::map<WorkerId, Memory> memories_;
  std::map<std::string, Confirmed> journal_;
  std::vector<Confirmed> counted_;
  std::optional<WorkerId> pinned_to_;
  std::optional<WorkerId> context_in_;  // As far as the client knows.
  std::optional<WorkerId> role_in_;
  bool restart_asked_ = false;
  std::optional<WorkerId> serving_;
  bool broken_code_ran_alone_ = false;
  bool closing_ = false;
  std::vector<Violation> violations_;
};

// The key under which calls to the journaled tool go unchecked. The client uses it where it could
// not tell in what order they took effect.
inline constexpr std::string_view kUncheckedKey = "unchecked";

}  // namespace understudy::sim
