#include "shells/config/profile.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"
#include "shells/config/fields.h"

namespace understudy {
namespace {

constexpr int kNapseerNotStarted = -32097;
constexpr int kNapseerUnknown = -32098;

class NapseerProfile {
 public:
  explicit NapseerProfile(const Environment& environment) : environment_(environment) {}

  absl::Status Fill(v1::Config& config) {
    const std::string worker = Expand(Variable("NAPSEER_MCP_WORKER_PATH", ""));
    if (!worker.empty()) defaults_.add_watch(worker);
    if (config.command().empty() && !config.has_channel()) {
      if (worker.empty())
        return absl::InvalidArgumentError(
            "--profile napseer needs NAPSEER_MCP_WORKER_PATH, or a command after --");
      *config.add_command() = "python3";
      *config.add_command() = "-u";
      *config.add_command() = worker;
    }
    const std::string paths = Variable("NAPSEER_MCP_WORKER_WATCH_PATHS", "");
    for (const std::string_view path : Split(paths, ':')) {
      if (!Trim(path).empty()) defaults_.add_watch(Expand(std::string(Trim(path))));
    }
    defaults_.set_request_timeout(Seconds("NAPSEER_MCP_RESPONSE_TIMEOUT_SECONDS", "60"));
    defaults_.set_cancel_grace(Seconds("NAPSEER_MCP_CANCEL_GRACE_SECONDS", "10"));
    defaults_.set_write_timeout(Seconds("NAPSEER_MCP_WRITE_TIMEOUT_SECONDS", "5"));
    const char* in_flight = "NAPSEER_MCP_MAX_IN_FLIGHT_REQUESTS";
    if (!SetField(defaults_, "max_in_flight", {Variable(in_flight, "32")}).ok()) Refuse(in_flight);
    defaults_.set_max_in_flight(std::max(defaults_.max_in_flight(), 2));
    defaults_.set_exclusive(true);
    defaults_.set_stateless(true);
    defaults_.set_strict_cancellation(true);
    defaults_.set_max_replays(0);
    defaults_.set_worker_stderr("discard");
    defaults_.set_no_notices(true);
    defaults_.set_failures_as_errors(true);
    defaults_.set_not_started_code(kNapseerNotStarted);
    defaults_.set_repeated_id_code(kNapseerNotStarted);
    defaults_.set_unknown_code(kNapseerUnknown);
    config.add_worker_environment("NAPSEER_MCP_SUPERVISED=1");
    FillFrom(defaults_, config);
    return status_;
  }

 private:
  std::string Variable(const char* name, const char* otherwise) const {
    const std::string value(Trim(environment_(name).value_or("")));
    return value.empty() ? otherwise : value;
  }

  std::string Seconds(const char* name, const char* otherwise) {
    std::string duration = Variable(name, otherwise) + "s";
    if (!ParseDuration(duration) || duration.ends_with("ms")) Refuse(name);
    return duration;
  }

  std::string Expand(const std::string& path) const {
    return path == "~" || path.starts_with("~/") ? Variable("HOME", "~") + path.substr(1) : path;
  }

  void Refuse(const char* name) {
    status_.Update(absl::InvalidArgumentError(Cat(name, " must be a plain number")));
  }

  const Environment& environment_;
  v1::Config defaults_;
  absl::Status status_;
};

}  // namespace

absl::Status ApplyProfile(const Environment& environment, v1::Config& config) {
  if (!config.has_profile()) return absl::OkStatus();
  if (config.profile() == "napseer") return NapseerProfile(environment).Fill(config);
  return absl::InvalidArgumentError(
      Cat("--profile: unknown profile '", config.profile(), "'; the only one is napseer"));
}

}  // namespace understudy
