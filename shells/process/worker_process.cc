#include "shells/process/worker_process.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "core/base/variants.h"
#include "shells/platform/linux.h"
#include "shells/platform/process_table.h"

namespace understudy {
namespace {

using For = Readiness::For;

// More than a pipe holds, so that only a writer outside the killed tree can outlast it.
constexpr int kMostReadsAtTheEnd = 128;

// Most workers that are told to stop are gone before the first look. Later ones grow rarer, so that
// a worker which stays silent for hours costs next to nothing.
constexpr Duration kFirstLook = 50ms;
constexpr Duration kShortestLookInterval = 250ms;
constexpr int kLooksPerDoubling = 8;
constexpr Duration kLookForDeaths = 2ms;
constexpr Duration kLookForChildren = 10ms;

static_assert(static_cast<int>(Signal::kHangUp) == SIGHUP &&
              static_cast<int>(Signal::kInterrupt) == SIGINT &&
              static_cast<int>(Signal::kKill) == SIGKILL &&
              static_cast<int>(Signal::kTerminate) == SIGTERM);

bool HoldsFrames(const Line& line) {
  const auto* batch = std::get_if<Batch>(&line.content);
  return batch != nullptr ? !batch->Frames().empty() : Is<Frame, Oversize>(line.content);
}

bool HasMore(ReadResult result) {
  return result == ReadResult::kSome || result == ReadResult::kFull;
}

}  // namespace

WorkerProcess::Watches::Watches(WorkerProcess& owner, TreePipes& pipes)
    : input(std::in_place, owner.loop_, pipes.input.get(), [&owner] { owner.input_full_ = false; }),
      output(owner.loop_, pipes.output.get(), [&owner] { owner.ReadOutput(); }),
      errors(owner.loop_, pipes.errors.get(), [&owner] { owner.ReadErrors(); }) {
  errors.Wait(For::kReading);
}

void WorkerProcess::Adopt(absl::StatusOr<Child> child) {
  if (!child.ok()) {
    gone_ = true;
    return sink_(event::SpawnFailed{id_, std::string(child.status().message())});
  }
  child_.emplace(*std::move(child));
  watches_.emplace(*this, child_->pipes());
  tree_ = child_->tree();
  for (const action::SignalWorker& signal : std::exchange(early_signals_, {})) SendSignal(signal);
  sink_(event::WorkerSpawned{id_, child_->pid()});
}

void WorkerProcess::Bequeath(v1::HandOver& hand_over) const {
  hand_over.set_worker(NumberOf(id_));
  child_.value().Bequeath(hand_over);
  hand_over.mutable_local()->set_unused_output(reader_.unused());
  hand_over.mutable_local()->set_unused_errors(error_reader_.unused());
  hand_over.mutable_local()->set_observed(observation_.has_value());
}

void WorkerProcess::TakeOver(const v1::HandOver::LocalWorker& worker, const Reaper& reaper) {
  child_.emplace(Child::TakeOver(worker, reaper));
  watches_.emplace(*this, child_->pipes());
  tree_ = child_->tree();
  WatchHeir();
  first_lines_.End(writer_);
  reader_.Preload(worker.unused_output());
  error_reader_.Preload(worker.unused_errors());
  has_printed_frame_ = worker.has_printed_frame();
  Observe(worker.observed());
  may_have_exited_ = true;  // Its SIGCHLD may have come to the last program.
}

void WorkerProcess::Send(const SharedText& line) { first_lines_.Add(line, writer_); }

void WorkerProcess::CloseInput() {
  first_lines_.End(writer_);
  close_input_ = true;
}

void WorkerProcess::SendSignal(const action::SignalWorker& signal) {
  killed_ = killed_ || signal.signal == Signal::kKill;
  if (!child_) return early_signals_.push_back(signal);
  if (killed_) return child_->Kill();
  if (!signal.passed_on) child_->RememberMembers();
  const int number = static_cast<int>(signal.signal);
  signalled_ = true;
  exited_ ? signals_.ToTheRest(child_->tree(), number) : signals_.ToRoot(child_->tree(), number);
}

void WorkerProcess::Abandon() { abandoned_ = true; }

void WorkerProcess::Pause(bool paused) { paused_ = paused; }

void WorkerProcess::CountDiskWrites() {
  if (!child_ || !HasProcessTable()) return;
  if (!disk_writes_) disk_writes_.emplace(child_->tree());
  sink_(event::DiskWritesCounted{
      id_,
      disk_writes_->Count(child_->pipes(), reader_.bytes_read() + error_reader_.bytes_read())});
}

void WorkerProcess::Observe(bool observed) {
  observation_ = observed ? std::optional(Observation{sink_.Now()}) : std::nullopt;
  next_look_.Set(observed ? Deadline(sink_.Now() + kFirstLook) : std::nullopt);
}

WorkerLink::Vitals WorkerProcess::Inspect() const {
  return child_ ? Vitals{child_->pid(), child_->tree().Memory()} : Vitals{};
}

void WorkerProcess::CatchUp() {
  if (!child_ || gone_ || paused_) return;
  for (int reads = 0;
       reads < kMostReadsAtTheEnd && !output_ended_ && ReadOutput() == ReadResult::kFull;)
    ++reads;
}

void WorkerProcess::Look() {
  if (!observation_ || killed_ || gone_) return;
  const Instant now = sink_.Now();
  next_look_.Set(now + std::max(exited_ ? kLookForChildren : kShortestLookInterval,
                                (now - observation_->since) / kLooksPerDoubling));
  if (!child_) return;
  const bool wrote = observation_->files.WroteFile(
      child_->tree(), child_->pipes(), reader_.bytes_read() + error_reader_.bytes_read());
  const Descriptor& input = closed_input_ ? closed_input_ : child_->pipes().input;
  const ByteCount unread = first_lines_.held() + writer_.unwritten() + BytesInPipe(input.get());
  const bool tree_ended = has_children_left_ && !child_->tree().HasLiveMember();
  if (tree_ended) has_children_left_ = false;
  if (std::exchange(observation_->unread, unread) != unread || wrote || tree_ended)
    sink_(event::WorkerObserved{id_, wrote, unread, tree_ended});
}

void WorkerProcess::CheckForExit() {
  if (!child_ || exited_ || gone_) return;
  const std::optional<Child::Exit> exit = child_->FindExit();
  if (!exit) return;
  // What it printed before its exit tells it from a launcher.
  if (exit->code <= 0 && exit->signal == 0) CatchUp();
  if (!child_->FindExit()) return;  // That has shown another to be the server.
  watches_->heir.reset();
  if (!signalled_ && child_->PassToHeir()) return WatchHeir();
  exited_ = true;
  signals_.OnRootEnded(child_->tree());
  const bool is_orderly = close_input_ || signalled_ || (exit->code == 0 && exit->signal == 0);
  has_children_left_ = is_orderly && !killed_ && child_->tree().HasLiveMember();
  if (has_children_left_ && observation_) {
    observation_->since = sink_.Now();
    next_look_.Set(sink_.Now() + kLookForChildren);
  }
  sink_(event::WorkerExited{id_, exit->code, exit->signal, has_children_left_});
  if (output_ended_) sink_(event::WorkerOutputEnded{id_});
}

void WorkerProcess::WatchHeir() {
  if (!child_->heir() || exited_) return;
  tree_ = child_->tree();
  watches_->heir.emplace(loop_, child_->heir().get(), [this] { may_have_exited_ = true; })
      .Wait(For::kReading);
}

void WorkerProcess::Flush() {
  if (std::exchange(may_have_exited_, false)) CheckForExit();
  if (!child_ || gone_) return;
  if (!killed_ && !input_full_ && !input_broken_ && watches_->input) WriteInput();
  if (close_input_ && !killed_ && watches_->input &&
      (writer_.unwritten().value == 0 || input_broken_))
    EndInput();
  if (watches_->input) {
    // A pipe's write end hangs up when its last reader is gone.
    watches_->input->Wait(killed_ && exited_
                              ? For::kHangUp
                              : (input_full_ && !killed_ ? For::kWriting : For::kNothing));
  }
  watches_->output.Wait(output_ended_ || (paused_ && !killed_) ? For::kNothing : For::kReading);
  if (killed_) FinishIfOver();
}

void WorkerProcess::WriteInput() {
  const int input = child_->pipes().input.get();
  first_lines_.Advance(input, writer_);
  if (first_lines_.held().value > 0) next_flush_.Set(sink_.Now() + first_lines_.NextPause());
  const ByteCount before = writer_.unwritten();
  if (before.value == 0) return;
  const LineWriter::Result result = writer_.Flush(input);
  input_full_ = result == LineWriter::Result::kBlocked;
  input_broken_ = result == LineWriter::Result::kBroken;
  if (input_full_) EnlargePipe(input);
  if (input_broken_) {
    if (!IsExiting(child_->pid())) sink_(event::WorkerInputBroken{id_});
  } else if (reported_backlog_.value == 0 ? input_full_ : writer_.unwritten() < before) {
    reported_backlog_ = writer_.unwritten();
    sink_(event::WorkerBacklog{id_, reported_backlog_});
  }
}

// A reader does not keep the worker from seeing the end, and can still tell what it leaves unread.
void WorkerProcess::EndInput() {
  closed_input_ = ReopenNonBlocking(child_->pipes().input.get(), O_RDONLY);
  watches_->input.reset();
  child_->pipes().input = {};
}

void WorkerProcess::OnFirstFrame(const Line& line) {
  has_printed_frame_ = true;
  watches_->heir.reset();
  child_->FindServer({line.text.size()});
  WatchHeir();
}

void WorkerProcess::Mask(event::WorkerLine& output) {
  const std::string text = secrets_.Mask(output.line.text.view());
  if (text == output.line.text.view()) return;
  output.unmasked = output.line.text;
  output.line = reader_.Decode(RawLine{ByteBuffer(text)});
  // The mask may have covered the very flaw that kept the line from being a frame.
  if (HoldsFrames(output.line)) output.line = reader_.Decode(RawLine{ByteBuffer(kMask)});
}

ReadResult WorkerProcess::ReadOutput() {
  const int output = child_->pipes().output.get();
  const ReadResult result = reader_.Read(output);
  if (result == ReadResult::kFull) EnlargePipe(output);
  before_output_();
  DeliverLines();
  if (result == ReadResult::kEnd && !std::exchange(output_ended_, true)) {
    // Of a process that is dying, the exit is the better news, and is about to come.
    if (exited_ || !IsExiting(child_->pid())) sink_(event::WorkerOutputEnded{id_});
  }
  return result;
}

void WorkerProcess::DeliverLines() {
  const Instant read_at = sink_.Now();
  while (std::optional<RawLine> raw = reader_.Next()) {
    event::WorkerLine output{id_, reader_.Decode(*std::move(raw))};
    if (!HoldsFrames(output.line)) {
      Mask(output);
    } else if (!has_printed_frame_) {
      OnFirstFrame(output.line);
    }
    sink_.At(read_at, std::move(output));
  }
}

ReadResult WorkerProcess::ReadErrors() {
  const ReadResult result = error_reader_.Read(child_->pipes().errors.get());
  if (result == ReadResult::kEnd) watches_->errors.Wait(For::kNothing);
  std::string lines =
      error_reader_.Take(/*all=*/result == ReadResult::kEnd || (killed_ && !HasMore(result)));
  std::string fresh = error_reader_.TakeFresh(/*all=*/result == ReadResult::kEnd);
  if (lines.empty() && fresh.empty()) return result;
  event::WorkerStderr output{id_, SharedText(secrets_.Mask(lines))};
  if (output.lines.view() != fresh) output.unmasked.emplace(std::move(fresh));
  sink_(std::move(output));
  return result;
}

void WorkerProcess::FinishIfOver() {
  const Descriptor& input = child_->pipes().input;
  // Once no reader is left, what lies in the pipe can never be read: that is the proof.
  const bool has_no_reader = exited_ && (input ? !PipeHasReader(input.get()) : output_ended_);
  const bool is_dead = has_no_reader && child_->IsDead();
  if (has_no_reader && !is_dead) next_flush_.Set(sink_.Now() + kLookForDeaths);
  if (!is_dead && !abandoned_) return;

  for (int reads = 0; reads < kMostReadsAtTheEnd && HasMore(ReadOutput());) ++reads;
  reader_.End();
  DeliverLines();
  for (int reads = 0; reads < kMostReadsAtTheEnd && HasMore(ReadErrors());) ++reads;

  // What we never wrote is unread whoever still holds the pipe.
  ByteCount unread = first_lines_.held() + writer_.unwritten();
  if (has_no_reader && input) unread += BytesInPipe(input.get());
  if (closed_input_) unread += Drain(closed_input_);
  watches_.reset();
  child_.reset();
  gone_ = true;
  sink_(event::WorkerGone{id_, unread});
}

}  // namespace understudy
