#include "shells/trace/recorder.h"

#include <unistd.h>

#include <filesystem>

#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr ByteCount kDefaultLimit = Mebibytes(1024);
constexpr ByteCount kLargestBatch = Kibibytes(256);
constexpr int kNamesToTry = 10'000;

absl::StatusOr<TraceWriter> CreateNumbered(const std::string& path, const v1::TraceHeader& header) {
  // Nobody who names /dev/stderr or a folder wants a numbered file beside it.
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored) || std::filesystem::is_directory(path, ignored))
    return absl::InvalidArgumentError(path + " is not a regular file");
  absl::StatusOr<TraceWriter> writer = TraceWriter::Create(path, header);
  for (int number = 1; absl::IsAlreadyExists(writer.status()) && number < kNamesToTry; ++number) {
    writer = TraceWriter::Create(Cat(path, ".", number), header);
  }
  return writer;
}

v1::Config Masked(v1::Config config, const Secrets& secrets) {
  for (std::string& word : *config.mutable_command()) word = secrets.Mask(word);
  if (config.has_build()) config.set_build(secrets.Mask(config.build()));
  return config;
}

}  // namespace

std::vector<std::string> GlobsOfTraces(const v1::Config& config) {
  std::string glob;
  for (const char byte : NameOf(config.record())) {
    if (std::string_view("*?[\\!# ").find(byte) != std::string_view::npos) glob += '\\';
    glob += byte;
  }
  absl::StrReplaceAll({{"%p", "[0-9]*"}}, &glob);
  if (glob.empty()) return {};
  return {glob, glob + ".[0-9]*"};
}

Recorder::Recorder(const v1::Config& config, const Settings& settings, const Secrets& secrets,
                   std::function<void(const std::string&)> log, const v1::HandOver* inherited)
    : log_(std::move(log)), limit_(ParseSize(config.record_limit()).value_or(kDefaultLimit)) {
  if (inherited != nullptr) {
    if (inherited->has_trace()) writer_.emplace(TraceWriter::TakeOver(*inherited));
    return;
  }
  v1::TraceHeader header = HeaderFor(Masked(config, secrets), settings);
  header.set_has_link_inputs(settings.remote);
  const std::string path = absl::StrReplaceAll(config.record(), {{"%p", Cat(getpid())}});
  absl::StatusOr<TraceWriter> writer = CreateNumbered(path, header);
  log_(writer.ok() ? Cat("recording to ", writer->path())
                   : Cat("not recording: ", std::string(writer.status().message())));
  if (writer.ok()) writer_.emplace(*std::move(writer));
}

void Recorder::OnStep(const Event& event, const std::vector<Action>& actions) {
  if (!writer_) return;
  const ByteCount before = writer_->pending();
  writer_->Add(event, actions);
  if (writer_->written() + writer_->pending() > limit_) {
    writer_->KeepPending(before);
    OnFlush();
    if (writer_) Stop(Cat(writer_->path(), " has reached ", Spell(limit_), " (--record-limit)"));
  } else if (writer_->pending() > kLargestBatch) {
    OnFlush();
  }
}

void Recorder::OnLinkInput(WorkerId worker, const link::Input& input) {
  if (!writer_) return;
  writer_->AddLinkInput(worker, input);
  if (writer_->held() <= limit_) return;
  OnFlush();
  if (writer_) Stop(Cat("the server has sent over ", Spell(limit_), " (--record-limit)"));
}

void Recorder::OnFlush() {
  if (!writer_) return;
  if (const absl::Status flushed = writer_->Flush(); !flushed.ok())
    Stop(std::string(flushed.message()));
}

void Recorder::Stop(const std::string& reason) {
  log_(Cat("recording has stopped, and the session goes on: ", reason));
  writer_.reset();
}

}  // namespace understudy
