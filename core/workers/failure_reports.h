// What has gone wrong with workers and builds, for those who ask or whose calls fail.
#pragma once

#include <optional>
#include <string>
#include <utility>

namespace understudy {

struct FailureReport {
  std::string what;
  std::string output;  // The end of what was printed.

  void Carry(auto& field) {
    field("what", what);
    field("output", output);
  }
  bool operator==(const FailureReport&) const = default;
};

class FailureReports {
 public:
  void OnFailure(FailureReport report) { last_failure_ = std::move(report); }
  void OnOutage(FailureReport report) { outage_ = std::move(report); }
  void OnServing() { outage_.reset(); }
  // Empty for a build that succeeded.
  void OnBuilt(std::optional<FailureReport> failure) { failed_build_ = std::move(failure); }
  void OnExit(std::string how) { last_exit_ = std::move(how); }

  const std::optional<FailureReport>& last_failure() const { return last_failure_; }
  // Why there is no worker, while there is none.
  const std::optional<FailureReport>& outage() const { return outage_; }
  // If the last build failed.
  const std::optional<FailureReport>& failed_build() const { return failed_build_; }
  // Of the last worker that ended without being asked to.
  const std::string& last_exit() const { return last_exit_; }

  void Carry(auto& field) {
    field("last_failure", last_failure_);
    field("outage", outage_);
    field("failed_build", failed_build_);
    field("last_exit", last_exit_);
  }
  bool operator==(const FailureReports&) const = default;

 private:
  std::optional<FailureReport> last_failure_;
  std::optional<FailureReport> outage_;
  std::optional<FailureReport> failed_build_;
  std::string last_exit_;
};

}  // namespace understudy
