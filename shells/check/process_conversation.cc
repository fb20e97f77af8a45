#include "shells/check/process_conversation.h"

#include <poll.h>

#include <array>
#include <csignal>
#include <thread>
#include <utility>

#include "core/base/variants.h"
#include "core/wire/compose.h"
#include "shells/platform/linux.h"
#include "shells/process/orderly_stop.h"

namespace understudy {
namespace {

constexpr int kLookIntervalMs = 10;  // For the exit, which has no descriptor to wait on.
constexpr size_t kMostNoise = 3;
constexpr size_t kMostNotable = 5;

}  // namespace

ProcessConversation::ProcessConversation(Child child, ChildRole role, const Settings& settings,
                                         Secrets secrets)
    : child_(std::move(child)),
      secrets_(std::move(secrets)),
      stop_times_(role == ChildRole::kWorker ? std::optional(settings.stop_times()) : std::nullopt),
      reader_(Decoder::Source::kWorker, settings.max_frame) {
  signal(SIGPIPE, SIG_IGN);
}

ProcessConversation::~ProcessConversation() {
  if (!stop_times_) return;
  writer_ = LineWriter();
  child_.pipes().input = {};
  ByteCount taken;
  for (OrderlyStop stop(child_.tree(), *stop_times_, /*delay=*/0s);
       !stop.Proceed(child_.pipes(), taken);) {
    taken += Drain(child_.pipes().output) + Drain(child_.pipes().errors);
    std::this_thread::sleep_for(std::chrono::milliseconds(kLookIntervalMs));
  }
}

std::optional<Frame> ProcessConversation::Await(Clock::time_point deadline) {
  while (true) {
    if (std::optional<Frame> response = TakeResponse()) return response;
    if (over_ || Clock::now() >= deadline) return std::nullopt;
    Exchange();
  }
}

std::optional<std::string> ProcessConversation::ExitReason() const {
  const std::optional<Child::Exit> exit = child_.FindExit();
  if (!exit) return std::nullopt;
  if (exit->code < 0) return "ended";
  return exit->signal != 0 ? Cat("was killed by signal ", exit->signal)
                           : Cat("exited with status ", exit->code);
}

// A cause is often followed by a long trace, or by the usage.
std::string ProcessConversation::errors() const {
  const std::string tail = errors_.Text();
  std::string earlier;
  for (const std::string& line : notable_) {
    if (tail.find(line) == std::string::npos) earlier += line + "\n";
  }
  return earlier.empty() ? tail : Cat(earlier, "...\n", tail);
}

std::optional<Frame> ProcessConversation::TakeResponse() {
  while (std::optional<RawLine> raw = reader_.Next()) Sort(reader_.Decode(*std::move(raw)));
  while (!frames_.empty()) {
    const Frame frame = std::move(frames_.front());
    frames_.pop_front();
    if (frame->kind == FrameKind::kError) last_words_.Read(frame->body["message"].String());
    if (frame.is_response()) return frame;
    if (frame->kind == FrameKind::kRequest) AnswerCallback(frame);
  }
  return std::nullopt;
}

void ProcessConversation::Sort(const Line& line) {
  if (Is<Frame>(line.content) && !std::exchange(has_printed_frame_, true))
    child_.FindServer({line.text.size()});
  if (const auto* frame = std::get_if<Frame>(&line.content)) return frames_.push_back(*frame);
  if (!Is<Batch>(line.content)) last_words_.Read(line.text.view());
  if (noise_.size() < kMostNoise) noise_.push_back(Abridge(secrets_.Mask(line.text.view()), 80));
  if (const auto* batch = std::get_if<Batch>(&line.content)) {
    for (const Frame& frame : batch->Frames()) frames_.push_back(frame);
  }
}

void ProcessConversation::Exchange() {
  TreePipes& pipes = child_.pipes();
  const bool had_exited = child_.FindExit() && !child_.PassToHeir();
  writer_.Flush(pipes.input.get());
  std::array<pollfd, 2> watched{{{output_ended_ ? -1 : pipes.output.get(), POLLIN, 0},
                                 {errors_ended_ ? -1 : pipes.errors.get(), POLLIN, 0}}};
  over_ = poll(watched.data(), watched.size(), had_exited ? 0 : kLookIntervalMs) == 0 && had_exited;
  if (watched[0].revents != 0) output_ended_ = reader_.Read(pipes.output.get()) == ReadResult::kEnd;
  if (watched[1].revents != 0)
    errors_ended_ = error_reader_.Read(pipes.errors.get()) == ReadResult::kEnd;
  const std::string lines = secrets_.Mask(error_reader_.Take(/*all=*/over_));
  errors_.Append(lines);
  last_words_.Read(lines);
  for (const std::string_view line : Lines(lines)) {
    if (Trim(line).empty() || (!notable_.empty() && ComplaintIn(line) == Complaint::kNone))
      continue;
    if (notable_.size() == kMostNotable) notable_.erase(notable_.begin() + 2);
    OutputTail plain;
    plain.Append(line.substr(0, 300));
    notable_.push_back(plain.Text());
  }
}

}  // namespace understudy
