#include "shells/share/hub_port.h"

#include <fcntl.h>

#include <algorithm>

#include "core/hub/plan.h"
#include "shells/platform/linux.h"

namespace understudy {

HubConnection::HubConnection(Loop& loop, WorkerId id, const HubPlace& place, ByteCount max_frame,
                             const EventSink& sink)
    : loop_(loop),
      id_(id),
      place_(place),
      sink_(sink),
      next_try_(loop, [this] { Connect(); }),
      reader_(Decoder::Source::kWorker, max_frame) {
  next_try_.Set(sink_.Now());
}

void HubConnection::CloseInput() {
  closing_ = true;
  writer_.AddLine(SharedText(std::string(hub::kFarewell)));
}

void HubConnection::SendSignal(const action::SignalWorker& signal) {
  signalled_ = true;
  killed_ |= signal.signal == Signal::kKill;
}

void HubConnection::Connect() {
  absl::StatusOr<Descriptor> socket = ConnectTo(place_.socket);
  if (socket.ok()) {
    Use(*std::move(socket));
    return sink_(event::WorkerSpawned{id_, PeerOf(socket_.get()).value_or(Peer{}).pid});
  }
  if (errors_ended_) return End();
  if (!std::exchange(has_started_hub_, true)) {
    absl::StatusOr<Descriptor> errors =
        absl::IsInvalidArgument(socket.status()) ? socket.status() : StartHub(place_);
    if (!errors.ok()) {
      ended_ = true;
      return sink_(event::SpawnFailed{id_, std::string(errors.status().message())});
    }
    ListenTo(*std::move(errors));
  }
  next_try_.Set(sink_.Now() + 3ms);
}

void HubConnection::Use(Descriptor socket) {
  socket_ = std::move(socket);
  socket_for_writing_ = Descriptor(fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0));
  readable_.emplace(loop_, socket_.get(), [this] { Read(); });
  writable_.emplace(loop_, socket_for_writing_.get(), [] {});
}

void HubConnection::ListenTo(Descriptor errors) {
  errors_ = std::move(errors);
  errors_readable_.emplace(loop_, errors_.get(), [this] { ReadErrors(); })
      .Wait(Readiness::For::kReading);
}

void HubConnection::Bequeath(v1::HandOver& hand_over) const {
  hand_over.set_worker(NumberOf(id_));
  hand_over.mutable_hub()->set_socket(Leave(hand_over, socket_.get()));
  hand_over.mutable_hub()->set_unused(reader_.unused());
  hand_over.mutable_hub()->set_errors(Leave(hand_over, errors_.get()));
}

void HubConnection::TakeOver(const v1::HandOver::HubConnection& connection) {
  next_try_.Set(std::nullopt);
  Use(Inherit(connection.socket()));
  reader_.Preload(connection.unused());
  if (Descriptor errors = Inherit(connection.errors())) ListenTo(std::move(errors));
}

void HubConnection::Read() {
  const ReadResult result = reader_.Read(socket_.get());
  const Instant read_at = sink_.Now();
  while (std::optional<RawLine> raw = reader_.Next())
    sink_.At(read_at, event::WorkerLine{id_, reader_.Decode(*std::move(raw))});
  if (result == ReadResult::kEnd) End();
}

void HubConnection::ReadErrors() {
  errors_ended_ = error_reader_.Read(errors_.get()) == ReadResult::kEnd;
  if (errors_ended_) errors_readable_->Wait(Readiness::For::kNothing);
  error_reader_.TakeFresh(errors_ended_);
  unreported_errors_ += error_reader_.Take(errors_ended_);
}

// Only once the State knows that the worker runs.
void HubConnection::ReportErrors() {
  if (!unreported_errors_.empty())
    sink_(event::WorkerStderr{id_, SharedText(std::exchange(unreported_errors_, {}))});
}

void HubConnection::End() {
  if (std::exchange(ended_, true)) return;
  next_try_.Set(std::nullopt);
  if (!socket_) sink_(event::WorkerSpawned{id_});
  ReportErrors();
  sink_(event::WorkerExited{id_, closing_ ? 0 : event::WorkerExited::kUnknownStatus});
  sink_(event::WorkerOutputEnded{id_});
}

bool HubConnection::Flush() {
  if (signalled_) End();
  if (killed_) {
    sink_(event::WorkerGone{id_, writer_.unwritten()});
    return false;
  }
  if (!socket_) return true;
  ReportErrors();
  // A hub that has gone shows as the end of its output.
  const bool is_blocked = !ended_ && writer_.unwritten().value > 0 &&
                          writer_.Flush(socket_.get()) == LineWriter::Result::kBlocked;
  writable_->Wait(is_blocked ? Readiness::For::kWriting : Readiness::For::kNothing);
  readable_->Wait(paused_ || ended_ ? Readiness::For::kNothing : Readiness::For::kReading);
  return true;
}

bool HubPort::IsQuiet() const {
  return std::ranges::all_of(connections_,
                             [](const auto& entry) { return entry.second.IsQuiet(); });
}

void HubPort::Bequeath(v1::HandOver& hand_over) const {
  for (const auto& [id, connection] : connections_) connection.Bequeath(hand_over);
}

void HubPort::TakeOver(const v1::HandOver& hand_over) {
  if (!hand_over.has_hub()) return;
  const WorkerId id{hand_over.worker()};
  Start({id, std::nullopt});
  worker(id).TakeOver(hand_over.hub());
}

void HubPort::Flush() {
  for (auto each = connections_.begin(); each != connections_.end();)
    each = each->second.Flush() ? std::next(each) : connections_.erase(each);
}

}  // namespace understudy
