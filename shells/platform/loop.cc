#include "shells/platform/loop.h"

#include <fcntl.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace understudy {

Loop::Loop() : began_(uv_hrtime()) {
  if (const int error = uv_loop_init(&loop_); error != 0) {
    throw std::system_error(-error, std::generic_category(), "cannot create the event loop");
  }
}

Loop::~Loop() {
  while (uv_loop_close(&loop_) == UV_EBUSY) uv_run(&loop_, UV_RUN_NOWAIT);
}

Instant Loop::Now() const {
  return Instant(
      std::chrono::duration_cast<Duration>(std::chrono::nanoseconds(uv_hrtime() - began_)));
}

Handle::Handle(std::function<void()> callback)
    : handle_(new uv_any_handle{}), callback_(std::move(callback)) {
  handle_->handle.data = this;
}

Handle::~Handle() {
  uv_close(&handle_->handle,
           [](uv_handle_t* closed) { delete reinterpret_cast<uv_any_handle*>(closed); });
}

Readiness::Readiness(Loop& loop, int descriptor, std::function<void()> callback)
    : handle_(std::move(callback)) {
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
    : loop_(loop), handle_([this, callback = std::move(callback)] {
        deadline_.reset();
        callback();
      }) {
  uv_timer_init(loop.get(), handle_.as<uv_timer_t>());
}

void Timer::Set(Deadline deadline) {
  if (std::exchange(deadline_, deadline) == deadline) return;
  if (!deadline) {
    uv_timer_stop(handle_.as<uv_timer_t>());
    return;
  }
  uv_update_time(loop_.get());
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(*deadline - loop_.Now());
  uv_timer_start(handle_.as<uv_timer_t>(), Handle::Call, std::max<int64_t>(wait.count(), 0), 0);
}

SignalWatch::SignalWatch(Loop& loop, int signal, std::function<void()> callback)
    : handle_(std::move(callback)) {
  uv_signal_init(loop.get(), handle_.as<uv_signal_t>());
  uv_signal_start(handle_.as<uv_signal_t>(), Handle::Call<uv_signal_t, int>, signal);
}

BeforeWaiting::BeforeWaiting(Loop& loop, std::function<void()> callback)
    : handle_(std::move(callback)) {
  uv_prepare_init(loop.get(), handle_.as<uv_prepare_t>());
  uv_prepare_start(handle_.as<uv_prepare_t>(), Handle::Call);
}

LoopWakeup::LoopWakeup(Loop& loop, std::function<void()> callback) : handle_(std::move(callback)) {
  uv_async_init(loop.get(), handle_.as<uv_async_t>(), Handle::Call);
}

}  // namespace understudy
