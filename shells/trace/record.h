// How a message lies in a trace file: a varint length, and then a protobuf message that opens with
// that length again and closes with a checksum.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "google/protobuf/message_lite.h"

namespace understudy {

inline constexpr std::string_view kTraceMagic = "understudy trace";
inline constexpr uint32_t kTraceFormat = 1;

// Of the opening field, and of the closing one.
inline constexpr size_t kSealSize = 5;

// `message` must have neither field set.
void AppendRecord(const google::protobuf::MessageLite& message, std::string& file);

// Whether `start`, which may be shorter than the opening field, fits a record of `length` bytes.
bool OpensRecord(std::string_view start, uint32_t length);

bool HasValidChecksum(std::string_view record);

}  // namespace understudy
