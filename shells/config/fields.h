// Fills a Config by the names of its fields, from options or from a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "proto/config.pb.h"

namespace understudy {

// Sets the field that `name` spells, with hyphens or underscores, replacing what it held. A flag's
// value is "true" or "false"; of several values for a single field the last counts.
absl::Status SetField(v1::Config& config, std::string_view name,
                      const std::vector<std::string>& values);

// Sets the fields that the JSON object `text` has. The error names the key, or the line and column.
absl::Status ReadConfigText(std::string_view text, v1::Config& config);

// Fills the fields that `config` lacks from `defaults`.
void FillFrom(const v1::Config& defaults, v1::Config& config);

// Whether the option of that name is given.
bool HasField(const v1::Config& config, std::string_view name);

}  // namespace understudy
