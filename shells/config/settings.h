// Checks a Config, and turns it into the core's own types.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/settings.h"
#include "proto/config.pb.h"

namespace understudy {

// The error names the option and its key, the wrong value, and what would be right.
absl::StatusOr<Settings> ToSettings(const v1::Config& config);

// The reverse: sets the fields of `config` so that it gives `settings` whatever the defaults. Where
// the settings only say that there is a build, a channel or a watch, it keeps the one named.
void SpellOut(const Settings& settings, v1::Config& config);

// Empty unless files are to be polled. `config` has passed ToSettings.
Timeout PollInterval(const v1::Config& config);

}  // namespace understudy
