// Workers' requests to the client. Each worker numbers its own from the start, so the client sees
// ours instead: an answer meant for a dead worker can then never reach its successor.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/ids.h"
#include "core/wire/frame.h"

namespace understudy {

class Callbacks {
 public:
  struct Callback {
    WorkerId worker;
    Method method;
    std::string worker_id_text;
    std::string client_id_text;
    RequestId progress_token;

    void Carry(auto& field) {
      field("worker", worker);
      field("method", method);
      field("worker_id_text", worker_id_text);
      field("client_id_text", client_id_text);
      field("progress_token", progress_token);
    }
    bool operator==(const Callback&) const = default;
  };

  // Returns the id, as JSON, under which the client is to be asked.
  std::string Open(WorkerId worker, const Frame& request);

  std::optional<Callback> TakeByClientId(const RequestId& id);
  std::optional<Callback> TakeByWorkerId(WorkerId worker, const RequestId& id);
  std::vector<Callback> TakeAll(WorkerId worker);

  const Callback* FindByToken(const RequestId& progress_token) const;
  bool HasAny(WorkerId worker) const;
  std::vector<WorkerId> Askers() const;
  size_t size() const { return open_.size(); }

  void Carry(auto& field) {
    field("open", open_);
    field("last_id", last_id_);
  }
  bool operator==(const Callbacks&) const = default;

 private:
  std::map<RequestId, Callback> open_;  // By the id that the client sees.
  uint64_t last_id_ = 0;                // SDK 1.x ignores a cancellation of id 0.
};

}  // namespace understudy
