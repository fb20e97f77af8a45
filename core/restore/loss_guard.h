// After a loss of session state, keeps writes from running until the model has been told.
//
// One refusal does not tell it: a model sends several calls in a turn, and its host runs them all,
// together or one by one. It has been told once it repeats a refused call, or the lost setups.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/restore/setups.h"

namespace understudy {

// `how` continues "The server". It has no final full stop.
std::string DescribeRestart(std::string_view how);

class LossGuard {
 public:
  // A program that never retries gets past the guard after this many refusals, and this long.
  static constexpr int kMostRefusals = 5;
  static constexpr Duration kShortestGuard = 2s;

  struct Request {
    enum class Kind {
      kToolRead,
      kToolWrite,
      // Its answer may never reach the model, so repeating it frees only others of this kind.
      kOfTheHost,
    };
    Kind kind;
    Gist gist;
    Arrival arrival;
    Instant arrived_at;
    bool operator==(const Request&) const = default;
  };
  enum class Verdict { kRun, kRunForLackOfRetries, kRefuse };

  void OnSetupsLost(LostSetups lost);
  // Of state that the server has declared. `how` is a clause.
  void OnStateLost(std::string how);
  // `restart` continues "The server".
  void OnRestart(std::string restart) { loss_.restart = std::move(restart); }

  // Even after its end, it stands for the calls that came before that.
  bool Concerns(Arrival call) const { return up_ || call < ended_by_; }
  Verdict Judge(const Request& request, const RequestId& id, Instant now);
  // The listed call that was last let through. What comes behind it waits for its answer.
  struct Repeat {
    Arrival arrival;
    RequestId id;

    void Carry(auto& field) {
      field("arrival", arrival);
      field("id", id);
    }
    bool operator==(const Repeat&) const = default;
  };
  const std::optional<Repeat>& repeat() const { return repeat_; }
  void OnSucceeded(Arrival call);
  // The model has been sent the list of calls.
  void OnListShown(Instant now) { KeepEarliest(shown_at_, Deadline(now)); }

  // It goes on from DescribeRestart(), and may be empty.
  std::string DescribeLoss(bool with_arguments) const;
  const std::string& restart() const { return loss_.restart; }
  // From here on it stands only for the calls that came before `by`.
  void End(Arrival by);
  bool up() const { return up_; }
  bool bars_reads() const { return loss_.setups.named || !loss_.declared_state.empty(); }

  void Carry(auto& field) {
    field("up", up_);
    field("ended_by", ended_by_);
    field("loss", loss_);
    field("repeated", repeated_);
    field("repeat", repeat_);
    field("shown_at", shown_at_);
    field("of_tools", of_tools_);
    field("of_the_host", of_the_host_);
  }
  bool operator==(const LossGuard&) const = default;

 private:
  struct Loss {
    std::string restart = "was restarted";
    std::string declared_state = {};  // Empty if none was lost.
    LostSetups setups = {};           // Less those that have been repeated.

    void Carry(auto& field) {
      field("restart", restart);
      field("declared_state", declared_state);
      field("setups", setups);
    }
    bool operator==(const Loss&) const = default;
  };
  class Refusals {
   public:
    void Add(const Gist& call, Instant now);
    // A call that came no later than its twin's refusal was sent without knowing of that.
    bool IsRetry(const Request& request) const;
    bool HaveGoneUnheeded(const Request& request) const;

    void Carry(auto& field) {
      field("calls", calls_);
      field("count", count_);
    }
    bool operator==(const Refusals&) const = default;

   private:
    std::vector<std::pair<Gist, Instant>> calls_;
    int count_ = 0;
  };

  void Raise();
  bool IsNextOnTheList(const Request& request) const;

  bool up_ = false;
  Arrival ended_by_{};
  Loss loss_;
  std::vector<Gist> repeated_;
  std::optional<Repeat> repeat_;
  std::optional<Instant> shown_at_;
  Refusals of_tools_;
  std::optional<Refusals> of_the_host_;  // Empty once the host has got past.
};

}  // namespace understudy
