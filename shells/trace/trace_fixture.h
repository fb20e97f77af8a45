// What the tests of traces share: sessions written by hand, and traces held as bytes.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "shells/testing/e2e/temp_folder.h"
#include "shells/testing/sim/transcript.h"
#include "shells/trace/redact.h"
#include "shells/trace/replay.h"
#include "shells/trace/writer.h"

namespace understudy {

class TraceTest : public ::testing::Test {
 protected:
  static constexpr WorkerId kWorker{1};
  static constexpr std::string_view kReplays = "replays";

  // The session so far: one worker, which runs.
  TraceTest() {
    Add(event::Started{});
    Add(event::WorkerSpawned{kWorker, 4242});
  }

  void Add(Event::What what) {
    events_.push_back({Instant(events_.size() * 1ms), std::move(what)});
  }
  void ClientSays(std::string_view line) {
    Add(event::ClientLine{Decoder(Decoder::Source::kClient).Decode(line)});
  }
  void WorkerSays(std::string_view line) {
    Add(event::WorkerLine{kWorker, Decoder(Decoder::Source::kWorker).Decode(line)});
  }
  const std::vector<Event>& events() const { return events_; }

  std::string NewPath() { return folder_.Path(Cat(++files_, ".trace")); }

  std::string Record(const Settings& settings, std::span<const Event> events) {
    const std::string path = NewPath();
    EXPECT_EQ(sim::WriteTrace(path, settings, events), absl::OkStatus());
    return test::ReadFile(path);
  }
  std::string Record() { return Record({}, events_); }

  static absl::StatusOr<TraceReader> Open(const std::string& bytes) {
    return TraceReader::Open(std::make_unique<std::istringstream>(bytes));
  }

  // kReplays, the report of a difference, or "error: ...".
  static std::string VerdictOn(const std::string& bytes) {
    absl::StatusOr<TraceReader> trace = Open(bytes);
    if (!trace.ok()) return "error: " + std::string(trace.status().message());
    const absl::StatusOr<std::optional<std::string>> report = Replay(*trace);
    if (!report.ok()) return "error: " + std::string(report.status().message());
    return report->value_or(std::string(kReplays));
  }

  // The redacted copy, which must replay and take the original's course.
  std::string FaithfulCopyOf(const std::string& bytes) {
    const std::string path = NewPath();
    TraceReader trace = Open(bytes).value();
    EXPECT_EQ(Redact(trace, path).value().diverges_at.value_or(0), 0U);
    std::string copy = test::ReadFile(path);
    EXPECT_EQ(VerdictOn(copy), kReplays);
    return copy;
  }

 private:
  test::TempFolder folder_;
  int files_ = 0;
  std::vector<Event> events_;
};

}  // namespace understudy
