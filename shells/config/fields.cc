#include "shells/config/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/text.h"
#include "core/json/view.h"
#include "shells/config/lenient_json.h"

namespace understudy {
namespace {

using Field = google::protobuf::FieldDescriptor;

const Field* FindField(std::string_view name) {
  std::string spelled(name);
  std::replace(spelled.begin(), spelled.end(), '-', '_');
  const Field* field = v1::Config::descriptor()->FindFieldByName(spelled);
  return field != nullptr ? field : v1::Config::descriptor()->FindFieldByCamelcaseName(spelled);
}

absl::Status Expected(std::string_view what, std::string_view value) {
  return absl::InvalidArgumentError(Cat("expected ", what, ", but got '", Abridge(value, 60), "'"));
}

absl::Status SetValue(v1::Config& config, const Field& field, const std::string& value) {
  const google::protobuf::Reflection& reflection = *v1::Config::GetReflection();
  if (field.is_repeated()) {
    reflection.AddString(&config, &field, value);
  } else if (field.type() == Field::TYPE_STRING) {
    reflection.SetString(&config, &field, value);
  } else if (field.type() == Field::TYPE_BOOL) {
    if (value != "true" && value != "false") return Expected("true or false", value);
    reflection.SetBool(&config, &field, value == "true");
  } else {
    double number = 0;  // Some programs write 2 as 2.0.
    const auto parsed = std::from_chars(value.data(), value.data() + value.size(), number);
    const bool is_whole = std::abs(number) <= INT32_MAX && number == std::trunc(number);
    if (parsed.ec != std::errc() || *parsed.ptr != '\0' || !is_whole)
      return Expected("a whole number", value);
    reflection.SetInt32(&config, &field, static_cast<int32_t>(number));
  }
  return absl::OkStatus();
}

absl::Status SetFromJson(v1::Config& config, const Field& field, JsonView json) {
  std::vector<std::string> values;
  const bool is_list = field.is_repeated() && json.is_array();
  for (const JsonView value : is_list ? json.Elements() : std::vector{json}) {
    if (value.is_null() && !is_list) continue;
    const bool is_text = field.type() == Field::TYPE_STRING;
    if (is_text && !value.is_string() && !value.is_number())
      return Expected("a string", value.text());
    values.push_back(value.is_string() ? value.String() : std::string(value.text()));
  }
  if (field.number() == v1::Config::kCommandFieldNumber && json.is_string() &&
      values[0].find(' ') != std::string::npos) {
    return Expected(R"(a list of words, such as ["node", "server.js"])", values[0]);
  }
  return SetField(config, field.name(), values);
}

}  // namespace

absl::Status SetField(v1::Config& config, std::string_view name,
                      const std::vector<std::string>& values) {
  const Field* field = FindField(name);
  if (field == nullptr) return absl::InvalidArgumentError("there is no such setting");
  v1::Config::GetReflection()->ClearField(&config, field);
  absl::Status status;
  for (const std::string& value : values) status.Update(SetValue(config, *field, value));
  return status;
}

absl::Status ReadConfigText(std::string_view text, v1::Config& config) {
  const absl::StatusOr<std::string> strict = ToStrictJson(text);
  if (!strict.ok()) return strict.status();
  const JsonView root(Trim(*strict));
  if (!root.is_object()) return absl::InvalidArgumentError("expected a JSON object of settings");
  for (const JsonMember& member : root.Members()) {
    const std::string key = member.name.String();
    const Field* field = FindField(key);
    if (field == nullptr) {
      return absl::InvalidArgumentError(Cat("unknown key '", Abridge(key, 60),
                                            "'; the keys are the options in understudy's manual"));
    }
    if (const absl::Status status = SetFromJson(config, *field, member.value); !status.ok()) {
      return absl::InvalidArgumentError(Cat("key '", key, "': ", std::string(status.message())));
    }
  }
  return absl::OkStatus();
}

void FillFrom(const v1::Config& defaults, v1::Config& config) {
  v1::Config filled = defaults;
  std::vector<const Field*> present;
  v1::Config::GetReflection()->ListFields(config, &present);
  for (const Field* field : present) v1::Config::GetReflection()->ClearField(&filled, field);
  config.MergeFrom(filled);
}

bool HasField(const v1::Config& config, std::string_view name) {
  const Field* field = FindField(name);
  const google::protobuf::Reflection& reflection = *v1::Config::GetReflection();
  return field->is_repeated() ? reflection.FieldSize(config, field) > 0
                              : reflection.HasField(config, field);
}

}  // namespace understudy
