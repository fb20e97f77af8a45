// Our own requests to one worker that await its answer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/wire/frame.h"

namespace understudy {

enum class Purpose {
  kOpening,
  kDiscovery,
  kTools,
  kPrompts,
  kRestoring,
  kTask,
  kHealth,
  kVerdict,
  kCheckpoint,
  kProbe
};

class PrivateRequests {
 public:
  // Returns the new request's id as JSON. Some servers take only 32-bit integers, and clients
  // count up from 0, so ours count down from 2^31-1, past any for which `in_use` holds.
  template <typename InUse>
  std::string Open(Purpose purpose, const InUse& in_use) {
    std::string id;
    do {
      id = std::to_string(next_id_--);
    } while (in_use(RequestId(JsonView(id))));
    Remember(RequestId(JsonView(id)), purpose);
    return id;
  }

  // Also for a request of the client's, whose answer we have given in the worker's place.
  void Remember(RequestId id, Purpose purpose);
  std::optional<Purpose> Take(const RequestId& id);
  void Forget(Purpose purpose);
  std::optional<Purpose> PurposeOf(const RequestId& id) const;
  bool Has(const RequestId& id) const { return PurposeOf(id).has_value(); }

  // But for probes.
  std::vector<RequestId> Awaited() const;

  // Its answer may have come behind other text. If no proper one has by `due`, `stand_in` counts.
  void GiveUpAt(Instant due, Frame stand_in);
  std::optional<Frame> TakeGivenUp(Instant now);
  Deadline deadline() const { return garbled_.empty() ? Deadline() : garbled_.front().due; }

  void Carry(auto& field) {
    field("pending", pending_);
    field("next_id", next_id_);
  }

 private:
  struct Garbled {
    Instant due;
    Frame stand_in;
  };

  struct Pending {
    RequestId id;
    Purpose purpose;
    bool doubted = false;

    void Carry(auto& field) {
      field("id", id);
      field("purpose", purpose);
      field("doubted", doubted);
    }
  };

  std::vector<Pending> pending_;
  std::vector<Garbled> garbled_;
  int64_t next_id_ = INT32_MAX;
};

}  // namespace understudy
