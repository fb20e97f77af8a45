#include "core/wire/frame.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "core/base/text.h"
#include "core/json/scalars.h"
#include "core/json/text.h"

namespace understudy {
namespace {

struct MethodName {
  Method method;
  std::string_view name;
};

constexpr auto kMethodNames = std::to_array<MethodName>({
    {Method::kToolsCall, "tools/call"},
    {Method::kProgress, "notifications/progress"},
    {Method::kInitialize, "initialize"},
    {Method::kInitialized, "notifications/initialized"},
    {Method::kDiscover, "server/discover"},
    {Method::kPing, "ping"},
    {Method::kToolsList, "tools/list"},
    {Method::kPromptsList, "prompts/list"},
    {Method::kResourcesList, "resources/list"},
    {Method::kTemplatesList, "resources/templates/list"},
    {Method::kResourcesRead, "resources/read"},
    {Method::kPromptsGet, "prompts/get"},
    {Method::kComplete, "completion/complete"},
    {Method::kSetLevel, "logging/setLevel"},
    {Method::kSubscribe, "resources/subscribe"},
    {Method::kUnsubscribe, "resources/unsubscribe"},
    {Method::kListen, "subscriptions/listen"},
    {Method::kListenAcknowledged, "notifications/subscriptions/acknowledged"},
    {Method::kTasksGet, "tasks/get"},
    {Method::kTasksResult, "tasks/result"},
    {Method::kTasksList, "tasks/list"},
    {Method::kTasksCancel, "tasks/cancel"},
    {Method::kTasksUpdate, "tasks/update"},
    {Method::kTaskStatus, "notifications/tasks/status"},
    {Method::kTaskStatus, "notifications/tasks"},
    {Method::kElicit, "elicitation/create"},
    {Method::kElicitationComplete, "notifications/elicitation/complete"},
    {Method::kRootsList, "roots/list"},
    {Method::kRootsChanged, "notifications/roots/list_changed"},
    {Method::kCancelled, "notifications/cancelled"},
    {Method::kToolsChanged, "notifications/tools/list_changed"},
    {Method::kPromptsChanged, "notifications/prompts/list_changed"},
    {Method::kResourcesChanged, "notifications/resources/list_changed"},
    {Method::kResourceUpdated, "notifications/resources/updated"},
    {Method::kRequestFinished, "notifications/napseer/requestFinished"},
    {Method::kCallProbe, "understudy/probe"},
    {Method::kCheckpoint, "understudy/checkpoint"},
    {Method::kRestore, "understudy/restore"},
});

bool IsPlainInteger(std::string_view text) {
  return !text.empty() && (text[0] != '0' || text.size() == 1) &&
         std::ranges::all_of(text, IsDigit);
}

std::string KeyOf(JsonView value) {
  if (!IsScalarToken(value.text())) return {};
  if (value.is_string()) return Cat("\"", value.String(), "\"");
  if (!value.is_number()) return {};
  constexpr double kLargestExactInteger = 9007199254740992.0;
  const std::optional<double> number = value.Number();
  if (number && std::abs(*number) < kLargestExactInteger && *number == std::trunc(*number))
    return std::to_string(static_cast<int64_t>(*number));
  return std::string(value.text());
}

}  // namespace

RequestId::RequestId(JsonView value)
    : key_(IsPlainInteger(value.text()) ? std::string(value.text()) : KeyOf(value)),
      hash_(valid() ? std::hash<std::string>()(key_) : 0) {}

std::string RequestId::Json() const {
  return is_string() ? Quote(std::string_view(key_).substr(1, key_.size() - 2)) : key_;
}

RequestId RequestId::Twin() const {
  const std::string digits = is_string() ? key_.substr(1, key_.size() - 2) : key_;
  if (!JsonView(digits).is_number() || !IsScalarToken(digits)) return {};
  return RequestId(JsonView(is_string() ? digits : Quote(digits)));
}

Method MethodNamed(JsonView name) {
  for (const MethodName& known : kMethodNames) {
    if (name.Spells(known.name)) return known.method;
  }
  return Method::kOther;
}

std::string_view NameOf(Method method) {
  for (const MethodName& known : kMethodNames) {
    if (known.method == method) return known.name;
  }
  return "other";
}

JsonView Frame::root() const { return JsonView(Trim(data_->bytes.view())); }

std::string LabelOf(const Frame& request) {
  return Abridge(
      Cat(request->method_text.String(), request->tool.empty() ? "" : " ", request->tool), 100);
}

}  // namespace understudy
