#include "shells/history/history_keeper.h"

#include <thread>
#include <utility>

#include "core/base/text.h"
#include "shells/history/messages.h"
#include "shells/platform/blocked_signals.h"

namespace understudy {
namespace {

constexpr Duration kDelayForEvents = 25ms;
constexpr Duration kDelayForCounters = 250ms;
constexpr Duration kPauseAfterFailure = 10s;
constexpr Duration kPatienceAtExit = 500ms;
constexpr int kMostCallsKept = 64;

}  // namespace

HistoryKeeper::HistoryKeeper(Loop& loop, std::string folder, SessionLog& session_log,
                             std::function<v1::Status()> status, LogSink& log)
    : loop_(loop),
      session_log_(session_log),
      status_(std::move(status)),
      log_(log),
      file_(std::make_shared<HistoryFile>(std::move(folder))),
      timer_(loop, [this] { OnDue(); }) {}

void HistoryKeeper::OnStep(const Event& event, const std::vector<Action>& actions) {
  for (const Action& action : actions)
    WriteBy(event.at +
            (std::holds_alternative<action::Log>(action) ? kDelayForEvents : kDelayForCounters));
}

void HistoryKeeper::OnCommandOutput(std::string_view) { WriteBy(loop_.Now() + kDelayForCounters); }

void HistoryKeeper::Finish(int exit_status) {
  if (!AwaitWrite(kPatienceAtExit)) return;
  StartWrite(exit_status);
  AwaitWrite(kPatienceAtExit);
}

void HistoryKeeper::Bequeath(v1::HandOver& hand_over) {
  if (AwaitWrite(kPatienceAtExit)) file_->Bequeath(hand_over);
}

void HistoryKeeper::WriteBy(Instant latest) {
  behind_ = true;
  WakeBy(latest);
}

void HistoryKeeper::WakeBy(Instant latest) {
  if (IsDue(due_, latest)) return;
  due_ = std::max(latest, not_before_);
  timer_.Set(due_);
}

void HistoryKeeper::OnDue() {
  due_.reset();
  if (AwaitWrite(0s) && not_before_ <= loop_.Now() && std::exchange(behind_, false))
    StartWrite(std::nullopt);
  // To learn how the write went, or to try it again.
  if (behind_ || writing_.valid()) WakeBy(loop_.Now() + kDelayForCounters);
}

bool HistoryKeeper::AwaitWrite(Duration patience) {
  if (!writing_.valid()) return true;
  if (writing_.wait_for(patience) != std::future_status::ready) return false;
  const absl::Status written = writing_.get();
  if (written.ok()) return true;
  not_before_ = loop_.Now() + kPauseAfterFailure;
  behind_ = true;
  if (!absl::IsAborted(written) && !std::exchange(warned_, true))
    log_.Log(Cat("not keeping this session's history: ", std::string(written.message())));
  return true;
}

void HistoryKeeper::StartWrite(std::optional<int> exit_status) {
  const bool whole = exit_status || file_->needs_whole();
  if (whole) next_event_ = next_line_ = 0;
  v1::HistoryRecord record;
  CopyEntries(session_log_.events(), next_event_, *record.mutable_events());
  CopyEntries(session_log_.lines(), next_line_, *record.mutable_log());
  v1::Status& status = *record.mutable_status() = status_();
  for (auto* calls : {status.mutable_queued(), status.mutable_in_flight()}) {
    while (calls->size() > kMostCallsKept) calls->RemoveLast();
  }
  *status.mutable_ending()->mutable_time() = TimestampOf(std::chrono::system_clock::now());
  status.mutable_ending()->set_killed(!exit_status);
  status.mutable_ending()->set_exit_status(exit_status.value_or(0));

  // The thread is detached, so that a disk which hangs cannot keep us from exiting.
  std::packaged_task<absl::Status()> write(
      [file = file_, record = std::move(record), whole, exit_status] {
        absl::Status status = file->Write(record, whole);
        if (!status.ok() && exit_status) file->NoteExit(*exit_status);
        return status;
      });
  std::future<absl::Status> written = write.get_future();
  try {
    const BlockedSignals blocked;
    std::thread(std::move(write)).detach();
    writing_ = std::move(written);
  } catch (const std::system_error&) {
    // The user's limit of threads is reached. A reader skips repeats.
    next_event_ = next_line_ = 0;
    behind_ = true;
  }
}

}  // namespace understudy
