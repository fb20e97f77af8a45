// Counters in Prometheus's text format.

#pragma once

#include <string>

#include "shells/admin/client.h"

namespace understudy {

std::string MetricsOf(const Instances& instances);

}  // namespace understudy
