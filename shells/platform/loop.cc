#include "shells/platform/loop.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <system_error>
#include <utility>

#include "shells/platform/linux.h"

namespace understudy {
namespace {

// A frozen cgroup or virtual machine sends no signal, and shows only by this.
constexpr Duration kLatenessOfAPause = 1s;

std::atomic<bool> was_continued = false;

}  // namespace

Loop::Loop(Clock clock) : began_(clock.began), last_seen_(Age()), paused_(clock.paused) {
  if (const int error = uv_loop_init(&loop_); error != 0) {
    throw std::system_error(-error, std::generic_category(), "cannot create the event loop");
  }
  std::signal(SIGCONT, [](int) { was_continued = true; });
}

Loop::~Loop() {
  if (whole_ != nullptr) {
    std::erase(whole_->stirred_parts_, this);
    return;
  }

  while (uv_loop_close(&loop_) == UV_EBUSY) uv_run(&loop_, UV_RUN_NOWAIT);
}

void Loop::Stir() {
  if (whole_ != nullptr && !std::exchange(is_stirred_, true))
    whole_->stirred_parts_.push_back(this);
}

bool Loop::FlushParts() {
  const bool any = !stirred_parts_.empty();
  while (!stirred_parts_.empty()) {
    Loop* const part = stirred_parts_.front();
    stirred_parts_.pop_front();
    part->is_stirred_ = false;
    if (part->before_waiting_) part->before_waiting_();
  }
  return any;
}

bool Loop::HasCaughtSignal() const { return BytesInPipe(loop_.signal_pipefd[0]).value > 0; }

Duration Loop::Age() const {
  return std::chrono::duration_cast<Duration>(std::chrono::nanoseconds(uv_hrtime() - began_));
}

Instant Loop::Now() const {
  if (whole_ != nullptr) return whole_->Now();
  const Duration age = Age();
  const Duration unseen = age - std::exchange(last_seen_, age);
  // With no timer set there is nothing to be late for.
  if (!deadlines_.empty()) {
    const Duration due_in =
        std::max(*deadlines_.begin() - Instant(age - unseen - paused_), Duration());
    if (was_continued || unseen > due_in + kLatenessOfAPause) paused_ += unseen;
  }
  if (was_continued) was_continued = false;
  return Instant(age - paused_);
}

Handle::Handle(Loop& loop, std::function<void()> callback)
    : loop_(loop), handle_(new uv_any_handle{}), callback_(std::move(callback)) {
  handle_->handle.data = this;
}

Handle::~Handle() {
  uv_close(&handle_->handle,
           [](uv_handle_t* closed) { delete reinterpret_cast<uv_any_handle*>(closed); });
}

Readiness::Readiness(Loop& loop, int descriptor, std::function<void()> callback)
    : handle_(loop, std::move(callback)) {
  // libuv makes the descriptor non-blocking, and with it every process that shares it.
  const int flags = fcntl(descriptor, F_GETFL);
  pollable_ = uv_poll_init(loop.get(), handle_.as<uv_poll_t>(), descriptor) == 0;
  if ((flags & O_NONBLOCK) == 0) fcntl(descriptor, F_SETFL, flags);
  if (!pollable_) uv_idle_init(loop.get(), handle_.as<uv_idle_t>());
}

void Readiness::Change(For what) {
  waiting_for_ = what;
  if (!pollable_) {
    auto* idle = handle_.as<uv_idle_t>();
    what == For::kNothing ? uv_idle_stop(idle) : uv_idle_start(idle, Handle::Call);
  } else if (what == For::kNothing) {
    uv_poll_stop(handle_.as<uv_poll_t>());
  } else {
    const int events =
        what == For::kReading ? UV_READABLE : (what == For::kWriting ? UV_WRITABLE : UV_DISCONNECT);
    uv_poll_start(handle_.as<uv_poll_t>(), events, Handle::Call<uv_poll_t, int, int>);
  }
}

Timer::Timer(Loop& loop, std::function<void()> callback)
    : loop_(loop), handle_(loop, [this, callback = std::move(callback)] {
        if (!IsDue(deadline_, loop_.Now())) return Arm();  // A pause has put it off.
        Set(std::nullopt);
        callback();
      }) {
  uv_timer_init(loop.get(), handle_.as<uv_timer_t>());
}

void Timer::Set(Deadline deadline) {
  if (deadline == deadline_) return;
  if (deadline_) loop_.whole().deadlines_.erase(loop_.whole().deadlines_.find(*deadline_));
  deadline_ = deadline;
  if (!deadline) {
    uv_timer_stop(handle_.as<uv_timer_t>());
    return;
  }
  Arm();
  loop_.whole().deadlines_.insert(*deadline);
}

void Timer::Arm() {
  uv_update_time(loop_.get());
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - loop_.Now());
  uv_timer_start(handle_.as<uv_timer_t>(), Handle::Call, std::max<int64_t>(wait.count(), 0), 0);
}

SignalWatch::SignalWatch(Loop& loop, int signal, std::function<void()> callback)
    : handle_(loop, std::move(callback)) {
  uv_signal_init(loop.get(), handle_.as<uv_signal_t>());
  uv_signal_start(handle_.as<uv_signal_t>(), Handle::Call<uv_signal_t, int>, signal);
}

BeforeWaiting::BeforeWaiting(Loop& loop, std::function<void()> callback) {
  if (loop.whole_ != nullptr) {
    loop.before_waiting_ = std::move(callback);
    return;
  }
  auto* prepare = handle_.emplace(loop, std::move(callback)).as<uv_prepare_t>();
  uv_prepare_init(loop.get(), prepare);
  uv_prepare_start(prepare, Handle::Call);
}

LoopWakeup::LoopWakeup(Loop& loop, std::function<void()> callback)
    : handle_(loop, std::move(callback)) {
  uv_async_init(loop.get(), handle_.as<uv_async_t>(), Handle::Call);
}

}  // namespace understudy
