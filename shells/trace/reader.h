// Reads a trace one record at a time, in the memory of that record.
#pragma once

#include <istream>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/settings.h"
#include "shells/trace/codec.h"

namespace understudy {

// Any bytes are safe to give it. Errors say what is wrong and where, but do not name the file.
class TraceReader {
 public:
  struct Step {
    v1::TraceStep recorded;
    Event event;
  };

  static absl::StatusOr<TraceReader> Open(std::unique_ptr<std::istream> input);
  static absl::StatusOr<TraceReader> OpenFile(const std::string& path);

  const v1::TraceHeader& header() const { return header_; }
  // Of the understudy that recorded the latest step.
  const std::string& version() const { return version_; }
  const Settings& settings() const { return settings_; }

  // Empty at the end of the trace, or of its last whole record.
  absl::StatusOr<std::optional<Step>> Next();

  // After the end: whether an unfinished record followed, as after SIGKILL.
  bool cut_off() const { return cut_off_; }

  uint64_t steps() const { return steps_; }

 private:
  enum class Found { kRecord, kEnd, kDamage };

  explicit TraceReader(std::unique_ptr<std::istream> input) : input_(std::move(input)) {}

  Found ReadRecord(uint64_t largest, std::string& record);
  absl::Status ReadHeader();

  std::unique_ptr<std::istream> input_;
  std::unique_ptr<EventDecoder> decoder_ = std::make_unique<EventDecoder>();
  v1::TraceHeader header_;
  Settings settings_;
  std::string version_;
  uint64_t offset_ = 0;  // Of the next record.
  uint64_t steps_ = 0;
  bool cut_off_ = false;
};

}  // namespace understudy
