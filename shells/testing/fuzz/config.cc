// A configuration is refused with a reason, or else gives settings that a trace can store exactly.
#include "core/base/check.h"
#include "shells/config/command_line.h"
#include "shells/config/fields.h"
#include "shells/config/settings.h"
#include "shells/testing/fuzz/target.h"

namespace understudy::fuzz {
namespace {

v1::Config Spelled(const Settings& settings) {
  v1::Config config;
  SpellOut(settings, config);
  return config;
}

}  // namespace

std::vector<std::string> Seeds() {
  return {
      R"({"command":["npx","-y","@scope/server@1.2","--key=x"],"max_replays":2,"standby":true})",
      "\xEF\xBB\xBF{ // one\r\n \"watch\": [\"src\",], /* two */ \"build\": \"make\", }",
      R"({"request-timeout":"1.5s","startupTimeout":0,"cancel_grace":"500ms","hang_timeout":"2h",)"
      R"("write_timeout":"5m","drain_timeout":null,"stop_grace":"0","debounce":"0.001ms"})",
      R"({"max_frame":"1.5MiB","max_retained":1000,"record_limit":"10kB","max_queue":"7",)"
      R"("max_in_flight":2147483647,"idle_stop":"8760h"})",
      R"({"journal":["open=/params/arguments/a~1b","b"],"pin":"x*","replay":["r"],"no_replay":[]})",
      R"({"channel":"/a/b.json","name":"caf\u00e9","worker_stderr":"discard","exclusive":"true",)"
      R"("no_admin":false,"admin_socket":"s","unknown_code":-5,"failures_as_errors":true})",
  };
}

void Exercise(std::string_view input) {
  v1::Config config;
  const absl::Status read = ReadConfigText(input, config);
  if (!read.ok()) return UNDERSTUDY_CHECK(!read.message().empty());
  UNDERSTUDY_CHECK(v1::Config().ParseFromString(config.SerializeAsString()));
  InstanceName(config);

  const absl::StatusOr<Settings> settings = ToSettings(config);
  if (!settings.ok()) return UNDERSTUDY_CHECK(!settings.status().message().empty());
  UNDERSTUDY_CHECK(settings->max_replays >= 0 && settings->max_in_flight > 0 &&
                   settings->max_queue > 0 && settings->max_frame.value > 0);
  UNDERSTUDY_CHECK(settings->stop_grace >= 0s && settings->debounce >= 0s);

  const v1::Config spelled = Spelled(*settings);
  const absl::StatusOr<Settings> again = ToSettings(spelled);
  UNDERSTUDY_CHECK(again.ok());
  UNDERSTUDY_CHECK(Spelled(*again).SerializeAsString() == spelled.SerializeAsString());
  UNDERSTUDY_CHECK(again->request_timeout == settings->request_timeout &&
                   again->debounce == settings->debounce &&
                   again->max_frame == settings->max_frame);
}

}  // namespace understudy::fuzz
