#include "core/session/callbacks.h"

#include <algorithm>

namespace understudy {

std::string Callbacks::Open(WorkerId worker, const Frame& request) {
  std::string id = std::to_string(++last_id_);
  open_.emplace(RequestId(JsonView(id)),
                Callback{worker, request->method, std::string(request->id_text.text()), id,
                         RequestId(request->progress_token)});
  return id;
}

std::optional<Callbacks::Callback> Callbacks::TakeByClientId(const RequestId& id) {
  auto node = open_.extract(id);
  if (node.empty()) return std::nullopt;
  return std::move(node.mapped());
}

std::optional<Callbacks::Callback> Callbacks::TakeByWorkerId(WorkerId worker, const RequestId& id) {
  for (const auto& [client_id, callback] : open_) {
    if (callback.worker == worker && RequestId(JsonView(callback.worker_id_text)) == id) {
      return TakeByClientId(client_id);
    }
  }
  return std::nullopt;
}

std::vector<Callbacks::Callback> Callbacks::TakeAll(WorkerId worker) {
  std::vector<Callback> taken;
  std::erase_if(open_, [&](const auto& entry) {
    if (entry.second.worker == worker) taken.push_back(entry.second);
    return entry.second.worker == worker;
  });
  return taken;
}

const Callbacks::Callback* Callbacks::FindByToken(const RequestId& progress_token) const {
  for (const auto& [client_id, callback] : open_) {
    if (progress_token.valid() && callback.progress_token == progress_token) return &callback;
  }
  return nullptr;
}

bool Callbacks::HasAny(WorkerId worker) const {
  return std::any_of(open_.begin(), open_.end(),
                     [&](const auto& entry) { return entry.second.worker == worker; });
}

std::vector<WorkerId> Callbacks::Askers() const {
  std::vector<WorkerId> askers;
  askers.reserve(open_.size());
  for (const auto& [client_id, callback] : open_) askers.push_back(callback.worker);
  return askers;
}

}  // namespace understudy
