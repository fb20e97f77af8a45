#include "shells/trace/writer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/version.h"
#include "shells/config/settings.h"
#include "shells/platform/files.h"
#include "shells/trace/record.h"

namespace understudy {
namespace {

constexpr mode_t kPrivateFile = 0600;
constexpr size_t kLargestKeptBuffer = size_t{1024} * 1024;

// Protobuf refuses to read a string that is not UTF-8, and a command line may hold any bytes.
void RepairStrings(v1::Config& config) {
  using google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& access = *v1::Config::GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(config, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->type() != FieldDescriptor::TYPE_STRING) continue;
    if (!field->is_repeated()) {
      access.SetString(&config, field, RepairUtf8(access.GetString(config, field)));
      continue;
    }
    for (int i = 0; i < access.FieldSize(config, field); ++i) {
      access.SetRepeatedString(&config, field, i,
                               RepairUtf8(access.GetRepeatedString(config, field, i)));
    }
  }
}

}  // namespace

v1::TraceHeader HeaderFor(v1::Config config, const Settings& settings) {
  config.clear_worker_environment();
  config.clear_url();
  config.clear_header();
  config.clear_header_command();
  SpellOut(settings, config);
  RepairStrings(config);
  v1::TraceHeader header;
  header.set_magic(std::string(kTraceMagic));
  header.set_format_version(kTraceFormat);
  header.set_product_version(std::string(kProductVersion));
  *header.mutable_config() = std::move(config);
  return header;
}

absl::StatusOr<TraceWriter> TraceWriter::Create(const std::string& path,
                                                const v1::TraceHeader& header) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kPrivateFile));
  if (!file && errno == EEXIST)
    return absl::AlreadyExistsError(path + " exists, and a trace never overwrites a file");
  if (!file || fchmod(file.get(), kPrivateFile) != 0) return FileError("create", path);
  TraceWriter writer(path, std::move(file));
  AppendRecord(header, writer.pending_);
  if (absl::Status flushed = writer.Flush(); !flushed.ok()) return flushed;
  return writer;
}

TraceWriter TraceWriter::TakeOver(const v1::HandOver& hand_over) {
  TraceWriter writer(hand_over.trace().path(), Inherit(hand_over.trace().number()));
  writer.encoder_ = StepEncoder(hand_over.trace_steps());
  writer.written_ = {static_cast<uint64_t>(lseek(writer.file_.get(), 0, SEEK_CUR))};
  return writer;
}

void TraceWriter::Bequeath(v1::HandOver& hand_over) const {
  hand_over.mutable_trace()->set_path(path_);
  hand_over.mutable_trace()->set_number(Leave(hand_over, file_.get()));
  hand_over.set_trace_steps(encoder_.steps());
}

v1::TraceStep TraceWriter::Add(const Event& event, std::span<const Action> actions) {
  v1::TraceStep step = encoder_.Encode(event, actions);
  for (const auto& [worker, input] : std::exchange(link_inputs_, {}))
    *step.add_link_inputs() = EncodeLinkInput(worker, input, event);
  held_ = {};
  AppendRecord(step, pending_);
  return step;
}

void TraceWriter::AddLinkInput(WorkerId worker, const link::Input& input) {
  link_inputs_.emplace_back(worker, input);
  held_ += {sizeof input};
  if (const auto* received = std::get_if<link::Received>(&input.what))
    held_ += {received->line.text.size()};
  if (const auto* refused = std::get_if<link::Refused>(&input.what))
    held_ += {refused->body.size()};
}

absl::Status TraceWriter::Flush() {
  for (std::string_view rest = pending_; !rest.empty();) {
    const ssize_t count = write(file_.get(), rest.data(), rest.size());
    if (count < 0 && errno != EINTR) {
      absl::Status error = FileError("write", path_);
      // If even this fails, the last record is cut off, which a reader accepts.
      [[maybe_unused]] const int truncated =
          ftruncate(file_.get(), static_cast<off_t>(written_.value));
      return error;
    }
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  written_ += pending();
  pending_.clear();
  if (pending_.capacity() > kLargestKeptBuffer) pending_.shrink_to_fit();
  return absl::OkStatus();
}

}  // namespace understudy
