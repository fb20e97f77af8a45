#include "shells/config/settings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/text.h"
#include "core/json/view.h"

namespace understudy {
namespace {

// Reads values, and remembers the first that is wrong.
class Checker {
 public:
  void Refuse(std::string_view option, std::string_view expected, std::string_view value) {
    std::string key(option);
    std::replace(key.begin(), key.end(), '-', '_');
    status_.Update(absl::InvalidArgumentError(
        Cat("--", option, key == option ? "" : Cat(" (", key, ")"), ": expected ", expected,
            ", but got '", Abridge(value, 60), "'")));
  }

  void Read(std::string_view option, bool present, const std::string& text, Duration& setting) {
    const std::optional<Duration> duration = ParseDuration(text);
    if (present && !duration) Refuse(option, "a duration such as 500ms, 10s or 5m", text);
    setting = duration.value_or(setting);
  }

  void Read(std::string_view option, bool present, const std::string& text, Timeout& setting) {
    Duration duration = setting.value_or(0s);
    Read(option, present, text, duration);
    setting = duration == 0s ? Timeout() : duration;
  }

  void Read(std::string_view option, bool present, const std::string& text, ByteCount& setting) {
    const std::optional<ByteCount> size = ParseSize(text);
    if (present && size.value_or(ByteCount{}).value == 0)
      Refuse(option, "a size such as 512KiB or 64MiB", text);
    setting = size.value_or(setting);
  }

  template <typename Number>
  void Read(std::string_view option, bool present, int value, int least, Number& setting) {
    if (present && value < least) Refuse(option, Cat(least, " or more"), Cat(value));
    if (present) setting = value;
  }

  void Exclude(bool both, std::string_view message) {
    if (both) status_.Update(absl::InvalidArgumentError(std::string(message)));
  }

  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

ContractOverrides ReadOverrides(const v1::Config& config, Checker& checker) {
  ContractOverrides overrides;
  overrides.replay.assign(config.replay().begin(), config.replay().end());
  overrides.no_replay.assign(config.no_replay().begin(), config.no_replay().end());
  overrides.pin.assign(config.pin().begin(), config.pin().end());
  overrides.no_setup.assign(config.no_setup().begin(), config.no_setup().end());
  for (const std::string& rule : config.journal()) {
    const size_t equals = rule.find('=');
    const std::string pointer = equals == std::string::npos ? "" : rule.substr(equals + 1);
    if (equals != std::string::npos &&
        (!IsJsonPointer(pointer) || !pointer.starts_with("/params/"))) {
      checker.Refuse("journal",
                     "TOOL, or TOOL=POINTER with a pointer such as /params/arguments/project",
                     rule);
    }
    overrides.journal.push_back({rule.substr(0, equals), pointer});
  }
  return overrides;
}

void ReadLimits(const v1::Config& config, Checker& checker, Settings& settings) {
  checker.Read("request-timeout", config.has_request_timeout(), config.request_timeout(),
               settings.request_timeout);
  checker.Read("startup-timeout", config.has_startup_timeout(), config.startup_timeout(),
               settings.startup_timeout);
  checker.Read("cancel-grace", config.has_cancel_grace(), config.cancel_grace(),
               settings.cancel_grace);
  checker.Read("hang-timeout", config.has_hang_timeout(), config.hang_timeout(),
               settings.hang_timeout);
  checker.Read("write-timeout", config.has_write_timeout(), config.write_timeout(),
               settings.write_timeout);
  checker.Read("drain-timeout", config.has_drain_timeout(), config.drain_timeout(),
               settings.drain_timeout);
  checker.Read("idle-stop", config.has_idle_stop(), config.idle_stop(), settings.idle_stop);
  checker.Read("stop-grace", config.has_stop_grace(), config.stop_grace(), settings.stop_grace);
  checker.Read("debounce", config.has_debounce(), config.debounce(), settings.debounce);
  checker.Read("max-replays", config.has_max_replays(), config.max_replays(), 0,
               settings.max_replays);
  checker.Read("max-in-flight", config.has_max_in_flight(), config.max_in_flight(), 1,
               settings.max_in_flight);
  checker.Read("max-queue", config.has_max_queue(), config.max_queue(), 1, settings.max_queue);
  checker.Read("max-frame", config.has_max_frame(), config.max_frame(), settings.max_frame);
  checker.Read("max-retained", config.has_max_retained(), config.max_retained(),
               settings.max_retained);
  // simdjson reads up to 4 GiB, and repairing UTF-8 can triple a frame.
  if (settings.max_frame > Mebibytes(1024))
    checker.Refuse("max-frame", "at most 1GiB", config.max_frame());
  ByteCount record_limit;
  checker.Read("record-limit", config.has_record_limit(), config.record_limit(), record_limit);
  Timeout poll;
  checker.Read("poll", config.has_poll(), config.poll(), poll);
}

void ReadHealth(const v1::Config& config, Checker& checker, Settings& settings) {
  for (const std::string& pattern : config.restart_on()) {
    if (const std::optional<std::string> fault = settings.restart_on.Add(pattern))
      checker.Refuse("restart-on",
                     Cat("a regular expression in RE2's syntax (", Abridge(*fault, 100), ")"),
                     pattern);
  }
  if (config.has_max_memory())
    checker.Read("max-memory", true, config.max_memory(), settings.max_memory.emplace());
  settings.runs_on_stop = !config.on_stop().empty();
}

}  // namespace

absl::StatusOr<Settings> ToSettings(const v1::Config& config) {
  Checker checker;
  Settings settings;
  settings.overrides = ReadOverrides(config, checker);
  ReadLimits(config, checker, settings);
  ReadHealth(config, checker, settings);

  FailureStyle& failures = settings.failures;
  failures.always_errors = config.failures_as_errors();
  if (config.has_not_started_code()) failures.not_started_code = config.not_started_code();
  if (config.has_unknown_code()) failures.unknown_code = config.unknown_code();
  if (config.has_repeated_id_code()) failures.repeated_id_code = config.repeated_id_code();

  settings.forward_stderr = config.worker_stderr() != "discard";
  if (config.has_worker_stderr() && settings.forward_stderr &&
      config.worker_stderr() != "forward") {
    checker.Refuse("worker-stderr", "forward or discard", config.worker_stderr());
  }
  if (config.has_channel() && config.channel().empty()) checker.Refuse("channel", "a file", "");
  settings.notices = !config.no_notices();
  settings.strict_cancellation = config.strict_cancellation();
  settings.watches = !config.watch().empty();
  settings.builds = !config.build().empty();
  settings.follows_channel = !config.channel().empty();
  settings.exclusive = config.exclusive();
  settings.stateless = config.stateless();
  settings.container = config.container();
  settings.confines = !config.no_trial();
  settings.remote = config.has_url();
  settings.standby = config.standby();
  settings.agent_tools = config.agent_tools();
  settings.private_output = config.private_output();
  settings.shared = config.shared();
  settings.share = config.share();
  settings.turns = config.turns();
  settings.lazy = config.lazy();
  settings.remembers = config.remember();

  checker.Exclude(
      settings.standby && settings.exclusive,
      "--standby runs a second copy of the server, which --exclusive forbids; drop one of them");
  checker.Exclude(
      settings.standby && settings.idle_stop,
      "--standby keeps a worker running, which --idle-stop is meant to avoid; drop one of them");
  checker.Exclude(config.has_poll() && !settings.watches && !settings.follows_channel,
                  "--poll has nothing to look at; add --watch or --channel");
  checker.Exclude(config.no_admin() && config.has_admin_socket(),
                  "--admin-socket and --no-admin contradict each other; drop one of them");
  if (!checker.status().ok()) return checker.status();
  return settings;
}

void SpellOut(const Settings& settings, v1::Config& config) {
  const ContractOverrides& overrides = settings.overrides;
  config.mutable_replay()->Assign(overrides.replay.begin(), overrides.replay.end());
  config.mutable_no_replay()->Assign(overrides.no_replay.begin(), overrides.no_replay.end());
  config.mutable_pin()->Assign(overrides.pin.begin(), overrides.pin.end());
  config.mutable_no_setup()->Assign(overrides.no_setup.begin(), overrides.no_setup.end());
  config.clear_journal();
  for (const auto& rule : overrides.journal)
    config.add_journal(Cat(rule.tool, rule.pointer.empty() ? "" : "=", rule.pointer));

  const auto spell = [](Timeout timeout) { return Spell(timeout.value_or(0s)); };
  config.set_request_timeout(spell(settings.request_timeout));
  config.set_startup_timeout(spell(settings.startup_timeout));
  config.set_cancel_grace(spell(settings.cancel_grace));
  config.set_hang_timeout(spell(settings.hang_timeout));
  config.set_write_timeout(spell(settings.write_timeout));
  config.set_drain_timeout(spell(settings.drain_timeout));
  config.set_idle_stop(spell(settings.idle_stop));
  config.set_stop_grace(Spell(settings.stop_grace));
  config.set_debounce(Spell(settings.debounce));
  config.set_max_replays(settings.max_replays);
  config.set_max_in_flight(static_cast<int>(settings.max_in_flight));
  config.set_max_queue(static_cast<int>(settings.max_queue));
  config.set_max_frame(Spell(settings.max_frame));
  config.set_max_retained(Spell(settings.max_retained));

  config.set_failures_as_errors(settings.failures.always_errors);
  config.set_not_started_code(settings.failures.not_started_code);
  config.set_unknown_code(settings.failures.unknown_code);
  config.set_repeated_id_code(settings.failures.repeated_id_code);
  config.set_worker_stderr(settings.forward_stderr ? "forward" : "discard");
  config.set_no_notices(!settings.notices);
  config.set_strict_cancellation(settings.strict_cancellation);
  config.set_exclusive(settings.exclusive);
  config.set_stateless(settings.stateless);
  config.set_container(settings.container);
  if (!settings.confines) config.set_no_trial(true);
  config.set_standby(settings.standby);
  config.set_agent_tools(settings.agent_tools);
  if (settings.private_output) config.set_private_output(true);
  if (settings.shared) config.set_shared(true);
  if (settings.share) config.set_share(true);
  if (settings.turns) config.set_turns(true);
  config.set_lazy(settings.lazy);
  config.set_remember(settings.remembers);
  config.clear_restart_on();
  for (const std::string& pattern : settings.restart_on.Spellings()) config.add_restart_on(pattern);
  if (settings.max_memory) config.set_max_memory(Spell(*settings.max_memory));
  if (settings.runs_on_stop && config.on_stop().empty()) config.set_on_stop("unnamed");
  if (settings.remote && !config.has_url()) config.set_url("unnamed");
  if (settings.watches && config.watch().empty()) config.add_watch("unnamed");
  if (settings.builds && config.build().empty()) config.set_build("unnamed");
  if (settings.follows_channel && config.channel().empty()) config.set_channel("unnamed");
}

Timeout PollInterval(const v1::Config& config) {
  const Timeout interval = ParseDuration(config.poll());
  return interval == 0s ? std::nullopt : interval;
}

}  // namespace understudy
