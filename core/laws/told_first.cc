#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/laws/laws.h"
#include "core/laws/messages.h"

namespace understudy::laws {
namespace {

// It takes the log's word that there was a loss. Whether there really was one is known only inside
// the workers, so the simulator checks that.
class ToldFirstLaw : public Law {
 public:
  using Law::Law;

  void OnLog(const action::Log& log) override {
    if (settings().shared) return;
    if (log.occurrence != Occurrence::kStateLost && log.occurrence != Occurrence::kContextLost)
      return;
    untold_ = true;
    called_before_ = called_;
    refused_.clear();
  }

  void OnCallAnswered(const OpenCall& call, const LiveWorker&, const Frame&) override {
    // It may have been the last of the lost setups.
    if (repeats_.erase(call.arrival) > 0) untold_ = false;
  }

  // The ledger cannot follow every call.
  void OnPrivateRequest(const LiveWorker& worker, const Frame& request) override {
    NoteTool(request);
    if (worker.role == LiveWorker::Role::kActive && request->method == Method::kToolsCall)
      untold_ = false;
  }

  void OnCallClosed(const OpenCall& call) override { repeats_.erase(call.arrival); }

  void OnResponse(const OpenCall& call, const Frame& response) override {
    const std::optional<Failure> failure = FailureIn(response);
    if (!failure && repeats_.contains(call.arrival)) untold_ = false;
    if (!untold_ || !failure || failure->reason != "state_lost" ||
        call.method() != Method::kToolsCall)
      return;
    refused_.push_back(Identity(*call.request));
    untold_ = refused_.size() < kRefusalsThatEndIt;
  }

  // A batch hides its members' refusals.
  void OnStepEnd(const Event&, Deadline) override { untold_ &= ledger().batches.empty(); }

  void OnCallSent(const OpenCall& call, const LiveWorker& worker) override {
    if (call.method() != Method::kToolsCall) return;
    const Frame& request = *call.request;
    NoteTool(request);
    if (!untold_ || worker.role != LiveWorker::Role::kActive || !ledger().batches.empty()) return;
    if (std::ranges::count(refused_, Identity(request)) > 0) {
      untold_ = false;
    } else if (called_before_.contains(request->tool) || called_before_.size() == kMostTools) {
      repeats_.insert(call.arrival);
    } else if (ledger().declared.SurelyWrites(request, settings().overrides)) {
      Report(LawName::kToldFirst, Cat(Label(worker.id), " got ", Label(call),
                                      " before the client was told that state was lost"));
    }
  }

 private:
  static constexpr size_t kRefusalsThatEndIt = 5;
  static constexpr size_t kMostTools = 1024;

  void NoteTool(const Frame& request) {
    if (called_.size() == kMostTools || request->method != Method::kToolsCall) return;
    called_.insert(request->tool == "understudy_call" ? request->body["arguments"]["name"].String()
                                                      : request->tool);
  }

  static std::string Identity(const Frame& call) {
    const JsonView arguments = call->body["arguments"];
    return call->tool + Canonical(arguments && !arguments.is_null() ? arguments.text() : "{}");
  }

  bool untold_ = false;
  std::set<std::string> called_;
  std::set<std::string> called_before_;
  std::vector<std::string> refused_;
  std::set<Arrival> repeats_;
};

}  // namespace

std::unique_ptr<Law> ToldFirst(const Ledger& ledger, std::vector<Violation>& violations) {
  return std::make_unique<ToldFirstLaw>(ledger, violations);
}

}  // namespace understudy::laws
