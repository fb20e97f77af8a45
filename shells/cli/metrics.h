// Counters in Prometheus's text format.

#pragma once

#include <string>

#include "proto/admin.pb.h"

namespace understudy {

std::string MetricsOf(const v1::InstanceList& list);

}  // namespace understudy
