#include "core/workers/worker_pool.h"

#include <utility>

#include "core/workers/waits.h"

namespace understudy {

Worker& WorkerPool::StartFirst(Generation generation, Instant now, StopTimes times) {
  UNDERSTUDY_CHECK(in<service::Unstarted>());
  service_.MoveTo(service::Serving{});
  return Add(std::move(generation), Worker::Active{}, now, times);
}

Worker& WorkerPool::StartCandidate(Generation generation, Candidate candidate, Instant now,
                                   StopTimes times) {
  UNDERSTUDY_CHECK(!in<service::Unstarted>() && FindCandidate(candidate.spare()) == nullptr);
  return Add(std::move(generation), std::move(candidate), now, times);
}

void WorkerPool::Promote(Worker& candidate, Instant now) {
  UNDERSTUDY_CHECK(candidate.candidate() != nullptr &&
                   candidate.candidate()->in<stage::Restoring>());
  UNDERSTUDY_CHECK(!candidate.outdated());
  service_.MoveTo(service::Serving{});
  SetRole(candidate, Worker::Active{});
  candidate.served_ = true;
  OnActivity(now);
}

void WorkerPool::Demote(Worker& active, Candidate candidate) {
  UNDERSTUDY_CHECK(&active == this->active() && successor() == nullptr);
  Recover();
  SetRole(active, std::move(candidate));
  active.served_ = false;
}

void WorkerPool::Retire(Worker& active) {
  UNDERSTUDY_CHECK(&active == this->active());
  Recover();
  SetRole(active, Worker::Retiring{});
}

void WorkerPool::Dismiss(Worker& worker) {
  if (&worker == active()) Recover();
  if (!Is<Worker::Dismissed>(worker.role())) SetRole(worker, Worker::Dismissed{});
}

void WorkerPool::MarkForcedOut(Worker& active) {
  UNDERSTUDY_CHECK(&active == this->active());
  SetRole(active, Worker::Active{.forced_out = true});
}

bool WorkerPool::NoticeEnding(const Worker& worker) {
  if (worker.process.running() || &worker != active()) return false;
  service_.MoveTo(service::AwaitingExit{});
  return true;
}

void WorkerPool::Remove(WorkerId id) {
  Worker& worker = at(id);
  UNDERSTUDY_CHECK(!worker.active() || !(in<service::Serving, service::AwaitingExit>()));
  SetRole(worker, Worker::Dismissed{});
  workers_.erase(id);
}

void WorkerPool::ScheduleRestart(bool was_healthy, Backoff::Patience patience, Instant now) {
  UNDERSTUDY_CHECK((in<service::AwaitingExit, service::Recovering>()));
  Duration wait = backoff_.OnLoss(was_healthy);
  if (patience == Backoff::Patience::kForCalls) wait = std::min(wait, Holdoff::kOwnWaits.longest);
  if (backoff_.exhausted(patience)) {
    Stop(/*gave_up=*/true);
  } else if (wait > Duration::zero()) {
    service_.MoveTo(service::BackingOff{now + wait});
  } else if (!in<service::Recovering>()) {
    Recover();
  }
}

void WorkerPool::Stop(bool gave_up) {
  if (auto* stopped = service_.get<service::Stopped>()) {
    stopped->gave_up = gave_up;
  } else {
    service_.MoveTo(service::Stopped{gave_up});
  }
}

Worker* WorkerPool::Find(WorkerId id) {
  const auto place = workers_.find(id);
  return place == workers_.end() ? nullptr : &place->second;
}

uint64_t WorkerPool::moves() const {
  uint64_t moves = moves_ + service_.moves();
  for (const auto& [id, worker] : workers_) {
    if (worker.candidate() != nullptr) moves += worker.candidate()->moves();
  }
  return moves;
}

void WorkerPool::CheckInvariants() const {
  size_t actives = 0;
  size_t successors = 0;
  size_t spares = 0;
  for (const auto& [id, worker] : workers_) {
    if (const Candidate* candidate = worker.candidate())
      ++(candidate->spare() ? spares : successors);
    if (Is<Worker::Dismissed>(worker.role())) UNDERSTUDY_CHECK(!worker.process.running());
    if (!worker.active()) continue;
    ++actives;
    UNDERSTUDY_CHECK(worker.process.running() == in<service::Serving>());
  }
  UNDERSTUDY_CHECK(actives <= 1 && successors <= 1 && spares <= 1);
  UNDERSTUDY_CHECK(in<service::Stopped>() ||
                   (actives == 1) == (in<service::Serving, service::AwaitingExit>()));
}

Worker& WorkerPool::Add(Generation generation, Worker::Role role, Instant now, StopTimes times) {
  ++moves_;
  const WorkerId id = Increment(last_id_);
  return workers_.try_emplace(id, id, std::move(generation), std::move(role), now, times)
      .first->second;
}

void WorkerPool::SetRole(Worker& worker, Worker::Role role) {
  moves_ += 1 + (worker.candidate() != nullptr ? worker.candidate()->moves() : 0);
  worker.role_ = std::move(role);
}

Worker* WorkerPool::FindCandidate(bool spare) {
  for (auto& [id, worker] : workers_) {
    if (worker.candidate() != nullptr && worker.candidate()->spare() == spare) return &worker;
  }
  return nullptr;
}

}  // namespace understudy
