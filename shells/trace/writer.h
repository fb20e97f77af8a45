// Writes a trace to a file that it alone has made.
#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/link/transport.h"
#include "core/settings.h"
#include "shells/platform/descriptor.h"
#include "shells/supervisor/bequest.h"
#include "shells/trace/codec.h"

namespace understudy {

// The header for a session with this configuration, which has the settings given. The workers'
// environment is left out.
v1::TraceHeader HeaderFor(v1::Config config, const Settings& settings);

class TraceWriter {
 public:
  // Mode 0600. kAlreadyExists if anything is at `path`, even a dangling link.
  static absl::StatusOr<TraceWriter> Create(const std::string& path, const v1::TraceHeader& header);

  // Goes on with the last program's file.
  static TraceWriter TakeOver(const v1::HandOver& hand_over);
  // Requires that nothing is pending.
  void Bequeath(v1::HandOver& hand_over) const;

  // Returns the step as it will be written, at the next Flush().
  v1::TraceStep Add(const Event& event, std::span<const Action> actions);

  // It is stored with the next step.
  void AddLinkInput(WorkerId worker, const link::Input& input);
  // Takes back what was added since pending() was `size`. Nothing may be added after that.
  void KeepPending(ByteCount size) { pending_.resize(size.value); }

  // If it fails, the file ends with the last flush that did not.
  absl::Status Flush();

  ByteCount written() const { return written_; }
  ByteCount pending() const { return {pending_.size()}; }
  // Roughly, of the inputs that wait for a step.
  ByteCount held() const { return held_; }
  const std::string& path() const { return path_; }

 private:
  TraceWriter(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}

  std::string path_;
  Descriptor file_;
  StepEncoder encoder_;
  std::vector<std::pair<WorkerId, link::Input>> link_inputs_;
  ByteCount held_;
  std::string pending_;
  ByteCount written_;
};

}  // namespace understudy
