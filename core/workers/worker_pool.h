// Every worker, and which one serves.
//
// Roles and the service's phase change together, here alone. At most one worker is active, one is a
// successor and one a spare. A reference to a worker holds until it is removed.
#pragma once

#include <algorithm>
#include <map>

#include "core/workers/service.h"
#include "core/workers/waits.h"
#include "core/workers/worker.h"

namespace understudy {

class WorkerPool {
 public:
  // The first worker is active from the start: the client opens it itself.
  Worker& StartFirst(Generation generation, Instant now, StopTimes times);
  Worker& StartCandidate(Generation generation, Candidate candidate, Instant now, StopTimes times);

  // Makes a restored candidate the active worker. There must be no other.
  void Promote(Worker& candidate, Instant now);
  // The reverse, for a worker that has yet to answer its opening. There must be no other successor.
  void Demote(Worker& active, Candidate candidate);
  // The active worker finishes what it has, and a successor is wanted.
  void Retire(Worker& active);
  // If it was serving, a successor is wanted.
  void Dismiss(Worker& worker);
  void MarkForcedOut(Worker& active);
  // Sends no more calls to `worker` if it serves and its process is ending. Returns whether so.
  bool NoticeEnding(const Worker& worker);
  // If it was the active one, the caller has said what comes next.
  void Remove(WorkerId id);

  void Recover() { service_.MoveTo(service::Recovering{}); }
  // After the loss of the active worker or of a successor: recovers, backs off, or gives up.

  void ScheduleRestart(bool was_healthy, Backoff::Patience patience, Instant now);
  // An active worker keeps its role, since its last answers are the session's.
  void Stop(bool gave_up);

  // The worker that gets new calls, if there is one.
  Worker* active() { return const_cast<Worker*>(std::as_const(*this).active()); }
  const Worker* active() const {
    if (!in<service::Serving>()) return nullptr;
    for (const auto& [id, worker] : workers_) {
      if (worker.active()) return &worker;
    }
    return nullptr;
  }
  // The candidate for a recovery or rollover, and the warm spare.
  Worker* successor() { return FindCandidate(/*spare=*/false); }
  Worker* spare() { return FindCandidate(/*spare=*/true); }
  Worker* Find(WorkerId id);
  bool Has(WorkerId id) const { return workers_.contains(id); }
  Worker& at(WorkerId id) { return workers_.at(id); }
  const Worker& at(WorkerId id) const { return workers_.at(id); }

  // Pairs of id and worker, oldest first.
  auto begin() { return workers_.begin(); }
  auto end() { return workers_.end(); }
  auto begin() const { return workers_.begin(); }
  auto end() const { return workers_.end(); }
  WorkerId last_started() const { return last_id_; }
  size_t size() const { return workers_.size(); }
  bool empty() const { return workers_.empty(); }
  template <typename Predicate>
  bool Any(const Predicate& holds) const {
    return std::ranges::any_of(workers_, [&](const auto& entry) { return holds(entry.second); });
  }

  const service::Phases::Phase& service() const { return service_.phase(); }
  template <typename... Phases>
  bool in() const {
    return service_.in<Phases...>();
  }
  int failures_in_a_row() const { return backoff_.failures(); }

  // When a call last ended, or a worker took over.
  Instant last_activity() const { return last_activity_; }
  void OnActivity(Instant now) { last_activity_ = now; }

  uint64_t moves() const;
  void CheckInvariants() const;

  // At rest there is no worker but the active one.
  void Carry(auto& field, StopTimes times) {
    field("last_id", last_id_);
    field("service", service_);
    field("backoff", backoff_);
    field("last_activity", last_activity_);
    if (!in<service::Serving>()) return;
    const Worker* known = active();
    WorkerId id = known != nullptr ? known->id : WorkerId{};
    Generation generation = known != nullptr ? known->generation : Generation{};
    Instant started_at = known != nullptr ? known->started_at : Instant{};
    field("id", id);
    field("generation", generation);
    field("started_at", started_at);
    field("worker", workers_.try_emplace(id, id, generation, Worker::Active{}, started_at, times)
                        .first->second);
  }
  bool operator==(const WorkerPool&) const = default;

 private:
  Worker& Add(Generation generation, Worker::Role role, Instant now, StopTimes times);
  void SetRole(Worker& worker, Worker::Role role);
  Worker* FindCandidate(bool spare);

  std::map<WorkerId, Worker> workers_;
  WorkerId last_id_{};
  service::Phases service_;
  Backoff backoff_;
  Instant last_activity_{};
  uint64_t moves_ = 0;  // Of roles, and of the stages of those who are candidates no longer.
};

}  // namespace understudy
