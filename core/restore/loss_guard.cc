#include "core/restore/loss_guard.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace understudy {
namespace {

constexpr size_t kMostRefusalsKept = 64;

}  // namespace

std::string DescribeRestart(std::string_view how) {
  return Cat("The server ", how,
             ". What it had saved is intact. What it held only in memory until then, such as an "
             "uncommitted transaction, is gone");
}

void LossGuard::Refusals::Add(const Gist& call, Instant now) {
  count_ = std::min(count_ + 1, kMostRefusals);
  if (calls_.size() < kMostRefusalsKept) calls_.emplace_back(call, now);
}

bool LossGuard::Refusals::IsRetry(const Request& request) const {
  return std::ranges::any_of(calls_, [&](const auto& refused) {
    return refused.first == request.gist && refused.second < request.arrived_at;
  });
}

bool LossGuard::Refusals::HaveGoneUnheeded(const Request& request) const {
  return count_ == kMostRefusals && calls_.front().second + kShortestGuard <= request.arrived_at;
}

void LossGuard::OnSetupsLost(LostSetups lost) {
  Raise();
  LostSetups& setups = loss_.setups;
  setups.by_name = lost.by_name && (setups.by_name || setups.calls.empty());
  setups.exact &= lost.exact;
  setups.incomplete |= lost.incomplete;
  setups.named |= lost.named;
  setups.had_transaction |= lost.had_transaction;
  for (Gist& call : lost.calls) {
    if (std::ranges::count(setups.calls, call) == 0) setups.calls.push_back(std::move(call));
  }
  if (setups.calls.size() <= Setups::kMostCalls) return;
  setups.calls.erase(setups.calls.begin(), setups.calls.end() - Setups::kMostCalls);
  setups.exact = false;
  setups.incomplete = true;
}

void LossGuard::OnStateLost(std::string how) {
  Raise();
  loss_.declared_state = std::move(how);
}

LossGuard::Verdict LossGuard::Judge(const Request& request, const RequestId& id, Instant now) {
  if (request.kind == Request::Kind::kToolRead && !bars_reads()) return Verdict::kRun;
  if (!up_) return Verdict::kRefuse;
  const bool is_the_hosts = request.kind == Request::Kind::kOfTheHost;
  if (is_the_hosts && !of_the_host_) return Verdict::kRun;
  Refusals& refusals = is_the_hosts ? *of_the_host_ : of_tools_;
  const bool is_retry = refusals.IsRetry(request);
  if (!is_retry && IsNextOnTheList(request)) {
    repeat_ = {request.arrival, id};
    return Verdict::kRun;
  }
  if (!is_retry && !refusals.HaveGoneUnheeded(request)) {
    refusals.Add(request.gist, now);
    if (!is_the_hosts) OnListShown(now);
    return Verdict::kRefuse;
  }
  is_the_hosts ? of_the_host_.reset() : End(request.arrival);
  return is_retry ? Verdict::kRun : Verdict::kRunForLackOfRetries;
}

void LossGuard::OnSucceeded(Arrival call) {
  if (!repeat_ || repeat_->arrival != call) return;
  repeat_.reset();
  std::vector<Gist>& calls = loss_.setups.calls;
  repeated_.push_back(std::move(calls.front()));
  calls.erase(calls.begin());
  if (calls.empty()) End(call);
}

std::string LossGuard::DescribeLoss(bool with_arguments) const {
  const LostSetups& setups = loss_.setups;
  std::string text;
  if (!loss_.declared_state.empty())
    text += Cat(". This session's state was lost: ", loss_.declared_state);
  if (setups.had_transaction)
    text +=
        ". A transaction was open: unless it was committed, begin it again from its first "
        "statement";
  if (setups.calls.empty()) return text;
  text +=
      Cat(". Repeat any of these earlier calls whose effect was only in memory and is still needed",
          setups.incomplete ? " (the list is incomplete):" : ":");
  size_t number = 0;
  for (const Gist& call : setups.calls)
    text += Cat(" (", ++number, ") ", call.tool, with_arguments ? " " + call.arguments : "");
  return text;
}

// A new loss is news again, and takes what has been repeated with it.
void LossGuard::Raise() {
  if (!std::exchange(up_, true)) {
    loss_ = {};
    repeated_.clear();
  }
  loss_.setups.calls.insert(loss_.setups.calls.begin(), repeated_.begin(), repeated_.end());
  repeated_.clear();
  repeat_.reset();
  shown_at_.reset();
  of_tools_ = {};
  of_the_host_ = Refusals();
}

void LossGuard::End(Arrival by) {
  up_ = false;
  ended_by_ = by;
  repeat_.reset();
}

// A model that has not seen the list may make those calls all the same. They are let through only
// if they bring back all that was lost.
bool LossGuard::IsNextOnTheList(const Request& request) const {
  const LostSetups& setups = loss_.setups;
  const bool knows_list = shown_at_ && *shown_at_ < request.arrived_at;
  const bool restores_all = setups.exact && loss_.declared_state.empty();
  if (setups.calls.empty() || !(knows_list || restores_all)) return false;
  const Gist& next = setups.calls.front();
  return setups.by_name ? next.tool == request.gist.tool : next == request.gist;
}

}  // namespace understudy
