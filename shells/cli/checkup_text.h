// What `check` has found out about one server, put into words.
#pragma once

#include <string>

#include "core/json/text.h"
#include "shells/check/checkup.h"

namespace understudy {

JsonObject CheckupAsJson(const Checkup& checkup, const Settings& settings);
std::string CheckupAsText(const Checkup& checkup, const Settings& settings);
// Only the problems, each with its remedy.
std::string ProblemsAsText(const Checkup& checkup);

}  // namespace understudy
