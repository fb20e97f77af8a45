// The calls that may have set something up in the worker, such as the chosen database. We cannot
// restore that, so the model must hear of its loss.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/mcp/setup.h"
#include "core/wire/frame.h"

namespace understudy {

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
  };

  void EndTransaction();
  void MakeRoom();

  std::vector<Entry> entries_;
  bool in_transaction_ = false;
  bool restart_asked_ = false;
  Setup::Sign dropped_ = Setup::Sign::kExcused;  // Of the most telling call that is listed no more.
  bool reordered_ = false;
};

}  // namespace understudy
