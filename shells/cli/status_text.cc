#include "shells/cli/status_text.h"

#include <google/protobuf/util/json_util.h>

#include <array>
#include <ctime>

#include "core/base/check.h"
#include "core/base/text.h"

namespace understudy {

std::string JsonLine(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  std::string json;
  UNDERSTUDY_CHECK(google::protobuf::util::MessageToJsonString(message, &json, options).ok());
  return json + "\n";
}

std::string InWords(std::string_view enumerator, std::string_view after) {
  if (enumerator.empty() || enumerator.ends_with("UNSPECIFIED")) return {};
  std::string words(enumerator.substr(enumerator.find(after) + after.size()));
  for (char& letter : words) letter = letter == '_' ? ' ' : static_cast<char>(letter - 'A' + 'a');
  return words;
}

Table::Cell Headline(const v1::Status& status) {
  if (status.ending().killed()) return {"killed", Tone::kBad};
  if (status.ending().exit_status() != 0) return {"failed", Tone::kBad};
  if (status.has_ending()) return "ended";
  if (status.session() == v1::SESSION_PHASE_CLOSING) return {"closing", Tone::kBusy};
  if (status.service() == v1::SERVICE_PHASE_STOPPED && !status.gave_up()) return "idle";
  if (status.service() != v1::SERVICE_PHASE_SERVING) {
    return {InWords(ServicePhase_Name(status.service()), "PHASE_"),
            status.service() == v1::SERVICE_PHASE_RECOVERING ? Tone::kBusy : Tone::kBad};
  }
  if (status.rollover() == v1::ROLLOVER_PHASE_NONE) return {"serving", Tone::kGood};
  // A pin can hold a rollover in its first phase for days.
  for (const std::string& pin : status.state().pins()) {
    if (status.blocker().ends_with(pin)) return {"deferred", Tone::kBusy};
  }
  return {InWords(RolloverPhase_Name(status.rollover()), "PHASE_"), Tone::kBusy};
}

std::string DateAndSecond(const google::protobuf::Timestamp& time) {
  const time_t seconds = time.seconds();
  tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", &local);
  return text.data();
}

std::string DateAndTime(const google::protobuf::Timestamp& time) {
  return Cat(DateAndSecond(time), ".", Cat(1000 + time.nanos() / 1'000'000).substr(1));
}

Tone ToneOf(const v1::LifecycleEvent& event) {
  const std::string& kind = event.kind();
  if (kind.ends_with("_activated")) return Tone::kGood;
  if (kind.ends_with("_lost") || kind.ends_with("_failed") || kind.ends_with("_rejected") ||
      kind == "worker_unhealthy" || kind == "gave_up" || kind == "fatal") {
    return Tone::kBad;
  }
  return kind == "warning" || kind.ends_with("_deferred") ? Tone::kBusy : Tone::kPlain;
}

ByteCount MemoryIn(const v1::Status& status) {
  ByteCount memory;
  for (const v1::WorkerStatus& worker : status.workers()) memory += {worker.memory_bytes()};
  return memory;
}

}  // namespace understudy
