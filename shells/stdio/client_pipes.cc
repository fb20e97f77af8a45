#include "shells/stdio/client_pipes.h"

#include <algorithm>

#include "core/base/text.h"
#include "shells/platform/linux.h"
#include "shells/platform/process_table.h"

namespace understudy {
namespace {

// With this much waiting for the client, the workers are no longer read.
constexpr ByteCount kBackpressure = Kibibytes(256);

// The client's own requests can still earn it errors. With this much more than one frame waiting,
// it is no longer read either.
constexpr ByteCount kRoomForErrors = Mebibytes(16);
constexpr Duration kLeastPatience = 1s;

}  // namespace

ClientPipes::ClientPipes(Loop& loop, const Settings& settings, const EventSink& sink,
                         std::function<void()> before_input)
    : sink_(sink),
      before_input_(std::move(before_input)),
      input_(STDIN_FILENO),
      output_(STDOUT_FILENO),
      reader_(Decoder::Source::kClient, settings.max_frame),
      writer_(output_.is_blocking_socket()),
      readable_(loop, input_.get(), [this] { Read(); }),
      writable_(loop, output_.get(), [this] { full_ = false; }),
      largest_backlog_(settings.max_frame + kRoomForErrors),
      patience_(std::max(settings.stop_grace, kLeastPatience)),
      next_try_(loop, [this] { full_ = false; }) {
  Watch(loop, Signal::kInterrupt, "SIGINT");
  Watch(loop, Signal::kTerminate, "SIGTERM");
  Watch(loop, Signal::kHangUp, "SIGHUP");

  WatchParent(loop, OpenProcess(getppid()));
}

void ClientPipes::Bequeath(v1::HandOver& hand_over) const {
  hand_over.mutable_client()->set_unused(reader_.unused());
  if (!has_lost_parent_) hand_over.mutable_client()->set_parent(Leave(hand_over, parent_.get()));
}

void ClientPipes::TakeOver(Loop& loop, const v1::HandOver& hand_over) {
  reader_.Preload(hand_over.client().unused());
  WatchParent(loop, Inherit(hand_over.client().parent()));
}

void ClientPipes::WatchParent(Loop& loop, Descriptor parent) {
  parent_ended_.reset();
  parent_ = std::move(parent);
  if (!parent_) return;
  parent_ended_
      .emplace(loop, parent_.get(),
               [this] {
                 parent_ended_->Wait(Readiness::For::kNothing);
                 has_lost_parent_ = true;
                 sink_(event::ParentEnded{});
               })
      .Wait(Readiness::For::kReading);
}

void ClientPipes::Watch(Loop& loop, Signal signal, std::string_view name) {
  signals_.emplace_back(loop, static_cast<int>(signal), [this, signal, name] {
    signalled_ = true;
    sink_(event::ShutdownRequested{Cat("received ", name), signal});
  });
}

void ClientPipes::Send(const SharedText& line) {
  if (!broken_) writer_.AddLine(line);
}

void ClientPipes::Read() {
  const ReadResult result = reader_.Read(input_.get());
  if (result == ReadResult::kFull) EnlargePipe(input_.get());
  before_input_();
  const Instant read_at = sink_.Now();
  while (std::optional<RawLine> raw = reader_.Next()) {
    sink_.At(read_at, event::ClientLine{reader_.Decode(*std::move(raw))});
  }
  ended_ = result == ReadResult::kEnd;
  if (ended_) sink_(event::ClientInputEnded{});
}

void ClientPipes::Write() {
  const ByteCount before = writer_.unwritten();
  const LineWriter::Result result = writer_.Flush(output_.get());
  if (writer_.unwritten() < before) gives_up_.reset();
  const bool is_overdue = gives_up_ && *gives_up_ <= sink_.Now();
  full_ = result == LineWriter::Result::kBlocked && !is_overdue;
  broken_ = result == LineWriter::Result::kBroken || is_overdue;
  if (full_) EnlargePipe(output_.get());
  if (broken_) sink_(event::ShutdownRequested{"the client has closed our output"});
}

void ClientPipes::Flush() {
  if (has_unwritten() && !full_) Write();
  if ((ended_ || finished_) && full_ && !gives_up_) gives_up_ = sink_.Now() + patience_;
  next_try_.Set(full_ ? gives_up_ : std::nullopt);
  const bool blocked = full_ && writer_.unwritten() > kBackpressure;
  if (std::exchange(reported_blocked_, blocked) != blocked)
    sink_(event::ClientBackpressure{blocked});
  writable_.Wait(full_ ? Readiness::For::kWriting : Readiness::For::kNothing);
  const bool listening = !ended_ && writer_.unwritten() < largest_backlog_;
  readable_.Wait(listening ? Readiness::For::kReading : Readiness::For::kNothing);
}

}  // namespace understudy
