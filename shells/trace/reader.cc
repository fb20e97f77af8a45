#include "shells/trace/reader.h"

#include <google/protobuf/stubs/logging.h>

#include <algorithm>
#include <climits>
#include <fstream>

#include "core/base/text.h"
#include "shells/config/settings.h"
#include "shells/platform/descriptor.h"
#include "shells/platform/files.h"
#include "shells/trace/record.h"

namespace understudy {
namespace {

constexpr ByteCount kLargestHeader = Mebibytes(4);
constexpr size_t kChunk = size_t{1024} * 1024;
constexpr unsigned kLongestVarint = 5;

}  // namespace

absl::StatusOr<TraceReader> TraceReader::Open(std::unique_ptr<std::istream> input) {
  TraceReader reader(std::move(input));
  if (absl::Status status = reader.ReadHeader(); !status.ok()) return status;
  return reader;
}

absl::StatusOr<TraceReader> TraceReader::OpenFile(const std::string& path) {
  if (IsFolder(path)) return absl::InvalidArgumentError("it is a folder");
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*file) return absl::NotFoundError(ErrorText());
  return Open(std::move(file));
}

absl::Status TraceReader::ReadHeader() {
  std::string record;
  const Found found = ReadRecord(kLargestHeader.value, record);
  const google::protobuf::LogSilencer quiet;
  const bool parsed = header_.ParseFromString(record);
  if (record.find(kTraceMagic) == std::string::npos) {
    return absl::InvalidArgumentError(
        offset_ == 0 && found == Found::kEnd && !cut_off_
            ? "it is empty, not an understudy trace"
            : "it is not an understudy trace; make one with --record");
  }
  // Before any other check: a later format may seal its records differently.
  if (parsed && header_.format_version() > kTraceFormat) {
    return absl::UnimplementedError(
        Cat("it has trace format ", header_.format_version(), ", from understudy ",
            Abridge(header_.product_version(), 20), "; this version reads up to format ",
            kTraceFormat, ", so use a newer one"));
  }
  if (found != Found::kRecord || !parsed)
    return absl::DataLossError("its header is corrupt or cut off");
  absl::StatusOr<Settings> settings = ToSettings(header_.config());
  if (!settings.ok())
    return absl::DataLossError(
        Cat("its configuration is corrupt: ", std::string(settings.status().message())));
  settings_ = *std::move(settings);
  version_ = header_.product_version();
  return absl::OkStatus();
}

absl::StatusOr<std::optional<TraceReader::Step>> TraceReader::Next() {
  const uint64_t start = offset_;
  v1::TraceStep recorded;
  {
    std::string record;
    const Found found = ReadRecord(INT_MAX, record);
    if (found == Found::kEnd) return std::optional<Step>();
    if (found == Found::kDamage || !recorded.ParseFromString(record) ||
        recorded.number() != steps_ + 1) {
      return absl::DataLossError(
          Cat("it is corrupt at byte ", start, ", after ", Count(steps_, "whole step")));
    }
  }
  std::optional<Event> event = decoder_->Decode(recorded);
  if (!event) {
    return absl::UnimplementedError(
        Cat("step ", recorded.number(),
            " holds an event that this version does not know; use a newer understudy"));
  }
  ++steps_;
  if (recorded.event().has_handed_over()) version_ = recorded.event().handed_over();
  return std::optional(Step{std::move(recorded), *std::move(event)});
}

TraceReader::Found TraceReader::ReadRecord(uint64_t largest, std::string& record) {
  uint64_t length = 0;
  unsigned prefix = 0;
  for (bool more = true; more; ++prefix) {
    const int byte = input_->get();
    if (byte == std::istream::traits_type::eof()) {
      cut_off_ = cut_off_ || prefix > 0;
      return input_->bad() ? Found::kDamage : Found::kEnd;
    }
    if (prefix == kLongestVarint) return Found::kDamage;
    length |= static_cast<uint64_t>(byte & 0x7F) << (7 * prefix);
    more = (byte & 0x80) != 0;
  }
  if (length > largest) return Found::kDamage;
  // In chunks, so that a length that lies costs no more memory than the file has bytes.
  for (bool first = true; first || (record.size() < length && *input_); first = false) {
    const size_t have = record.size();
    record.resize(have + std::min(length - have, kChunk));
    input_->read(record.data() + have, static_cast<std::streamsize>(record.size() - have));
    record.resize(have + input_->gcount());
    if (!OpensRecord(record, length)) return Found::kDamage;
  }
  cut_off_ = record.size() < length;
  if (cut_off_) return input_->bad() ? Found::kDamage : Found::kEnd;
  offset_ += prefix + length;
  return HasValidChecksum(record) ? Found::kRecord : Found::kDamage;
}

}  // namespace understudy
