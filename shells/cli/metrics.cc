// Prometheus's text format, version 0.0.4, in which each family's samples stand together.

#include "shells/cli/metrics.h"

#include <array>
#include <charconv>
#include <map>

#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"

namespace understudy {
namespace {

std::string Number(double value) {
  std::array<char, 400> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr};
}

std::string Label(std::string_view name, std::string_view value) {
  return Cat(name, "=\"", absl::StrReplaceAll(Printable(value), {{"\\", "\\\\"}, {"\"", "\\\""}}),
             "\"");
}

class Exposition {
 public:
  struct Family {
    std::string_view name;
    std::string_view type;
    std::string_view help;
  };

  void Add(const Family& family, const std::string& labels, double value,
           std::string_view suffix = "") {
    std::string& text = families_[family.name];
    const std::string name = Cat("understudy_", family.name);
    if (text.empty())
      text = Cat("# HELP ", name, " ", family.help, "\n# TYPE ", name, " ", family.type, "\n");
    text += Cat(name, suffix, "{", labels, "} ", Number(value), "\n");
  }

  std::string Render() const {
    std::string text;
    for (const auto& [name, samples] : families_) text += samples;
    return text;
  }

 private:
  std::map<std::string_view, std::string> families_;
};

void AddLatency(const v1::ToolLatency& tool, const std::string& instance, Exposition& out) {
  const Exposition::Family family{"tool_call_duration_seconds", "histogram",
                                  "From a tool call's arrival to its answer."};
  const std::string labels = Cat(instance, ",", Label("tool", tool.tool()));
  for (const auto& bucket : tool.buckets()) {
    out.Add(family, Cat(labels, ",", Label("le", Number(bucket.at_most_seconds()))), bucket.count(),
            "_bucket");
  }
  out.Add(family, Cat(labels, ",", Label("le", "+Inf")), tool.count(), "_bucket");
  out.Add(family, labels, tool.total_seconds(), "_sum");
  out.Add(family, labels, tool.count(), "_count");
  out.Add({"tool_call_errors_total", "counter", "Tool calls that ended in an error or a failure."},
          labels, tool.errors());
}

void AddInstance(const Instance& instance, Exposition& out) {
  const v1::Status& status = instance.status();
  const std::string labels =
      Cat(Label("name", instance.name()), ",", Label("pid", Cat(instance.pid())));
  const auto gauge = [&](const char* name, const char* help, double value) {
    out.Add({name, "gauge", help}, labels, value);
  };
  const auto counter = [&](const char* name, const char* help, uint64_t value) {
    out.Add({name, "counter", help}, labels, value);
  };
  gauge("up", "Whether the instance answered.", instance.has_status());
  if (!instance.has_status()) return;

  const v1::Counters& counters = status.counters();
  out.Add({"info", "gauge", "The versions in use."},
          Cat(labels, ",", Label("version", status.product_version()), ",",
              Label("revision", status.protocol_version()), ",",
              Label("generation", status.generation())),
          1);
  gauge("uptime_seconds", "Age of the instance.", status.uptime_seconds());
  gauge("serving", "Whether it has an active worker.",
        status.service() == v1::SERVICE_PHASE_SERVING);
  gauge("rollover_pending", "Whether a rollover is under way or deferred.",
        status.rollover() != v1::ROLLOVER_PHASE_NONE);
  gauge("pinned", "Whether the session is pinned to its worker.", !status.state().pins().empty());
  gauge("worker_memory_bytes", "What its workers' process trees have allocated.",
        MemoryIn(status).value);
  gauge("journal_entries", "Calls kept to restore the session.", status.state().journal_entries());
  gauge("calls_in_flight", "Calls sent and not answered.", status.in_flight_size());
  gauge("calls_queued", "Calls waiting to be sent.", status.queued_size());
  counter("calls_total", "Requests from the client.", counters.calls());
  counter("calls_cancelled_total", "Calls that the client cancelled.", counters.cancelled());
  counter("calls_replayed_total", "Calls queued again after a lost worker had read them.",
          counters.replayed());
  counter("calls_resent_total", "Calls queued again because a lost worker had not read them.",
          counters.resent_unread());
  counter("workers_started_total", "Workers started.", counters.workers_started());
  counter("workers_lost_total", "Active workers that crashed or hung.", counters.workers_lost());
  counter("workers_unhealthy_total", "Workers replaced for their errors or their memory.",
          counters.unhealthy_workers());
  counter("rollovers_total", "Rollovers completed.", counters.rollovers());
  counter("rejections_total", "Generations rejected.", counters.rejections());
  counter("dropped_frames_total", "Frames that nobody awaited.", counters.dropped_frames());
  counter("noise_lines_total", "Lines on a worker's stdout that were no frames.",
          counters.noise_lines());
  counter("dropped_log_lines_total", "Lines that stderr had no room for.",
          counters.dropped_log_lines());
  for (const auto& failures : counters.failures()) {
    out.Add({"calls_failed_total", "counter", "Calls that understudy failed."},
            Cat(labels, ",", Label("reason", failures.reason())), failures.count());
  }
  if (!status.listen_address().empty() || status.sessions() > 0)
    gauge("sessions", "Sessions that it serves.", status.sessions());
  for (const auto& refusals : counters.refusals()) {
    out.Add({"http_refusals_total", "counter", "HTTP requests that were turned away."},
            Cat(labels, ",", Label("status", Cat(refusals.http_status()))), refusals.count());
  }
  for (const v1::ToolLatency& tool : status.latency()) AddLatency(tool, labels, out);
}

int RunMetrics(const Arguments&) {
  const absl::StatusOr<Instances> list = ListInstances();
  if (!list.ok()) return Complain(kExitFailed, list.status());
  Print(MetricsOf(*list));
  return kExitDone;
}

}  // namespace

std::string MetricsOf(const Instances& instances) {
  Exposition exposition;
  for (const Instance& instance : instances) AddInstance(instance, exposition);
  return exposition.Render();
}

Command MetricsCommand() {
  return {.name = "metrics",
          .usage = "",
          .summary = "Print every instance's counters for Prometheus",
          .run = RunMetrics};
}

}  // namespace understudy
