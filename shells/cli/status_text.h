// An instance's status and events, put into words.
#pragma once

#include <string>

#include "proto/admin.pb.h"
#include "shells/cli/table.h"

namespace understudy {

// One line in protobuf's JSON mapping, with every field present.
std::string JsonLine(const google::protobuf::Message& message);

// "SERVICE_PHASE_BACKING_OFF" and "PHASE_" give "backing off".
std::string InWords(std::string_view enumerator, std::string_view after);

// The one thing to know of an instance, such as "serving" or "draining".
Table::Cell Headline(const v1::Status& status);

// In local time, to the millisecond and to the second.
std::string DateAndTime(const google::protobuf::Timestamp& time);
std::string DateAndSecond(const google::protobuf::Timestamp& time);

Tone ToneOf(const v1::LifecycleEvent& event);

// Of all its workers.
ByteCount MemoryIn(const v1::Status& status);

}  // namespace understudy
