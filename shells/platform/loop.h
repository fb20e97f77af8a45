// libuv's loop and handles, with the lifetimes of C++ objects. All are for the loop's thread alone,
// unless they say otherwise, and none may be destroyed from inside its own callback.
#pragma once

#include <uv.h>

#include <deque>
#include <functional>
#include <optional>
#include <set>

#include "core/base/units.h"

namespace understudy {

// Must outlive its handles.
class Loop {
 public:
  // By which its time goes on in another program.
  struct Clock {
    uint64_t began;
    Duration paused;
  };

  Loop() : Loop(Clock{uv_hrtime(), {}}) {}
  explicit Loop(Clock clock);
  Loop(const Loop&) = delete;
  ~Loop();

  // A part of a loop, on the same thread and clock. Its BeforeWaiting is called only in a turn in
  // which it is stirred, so that a turn costs the same however many parts there are.
  struct PartOf {
    Loop& whole;
  };
  explicit Loop(PartOf part) : whole_(&part.whole), began_(uv_hrtime()) {}
  // Its own handles do this as they call back. It does nothing to a whole loop.
  void Stir();
  // Of a whole loop. Returns whether any part was stirred.
  bool FlushParts();

  void Run() { uv_run(&loop_, UV_RUN_DEFAULT); }
  void Stop() {
    if (whole_ == nullptr) uv_stop(&loop_);
  }

  // The monotonic time since the loop was made, less our own pauses while a timer was set: one who
  // was not listening must blame nobody for the silence.
  Instant Now() const;
  // With those pauses.
  Duration Age() const;
  Clock clock() const { return {began_, paused_}; }
  // A signal has been caught, and its SignalWatch has yet to hear of it.
  bool HasCaughtSignal() const;

  uv_loop_t* get() { return whole_ != nullptr ? whole_->get() : &loop_; }

 private:
  friend class Timer;
  friend class BeforeWaiting;

  Loop& whole() { return whole_ != nullptr ? *whole_ : *this; }

  Loop* whole_ = nullptr;
  std::deque<Loop*> stirred_parts_;
  bool is_stirred_ = false;
  std::function<void()> before_waiting_;  // Of a part.

  uv_loop_t loop_{};
  uint64_t began_;

  mutable Duration last_seen_{};
  mutable Duration paused_{};
  std::multiset<Instant> deadlines_;  // Of the timers that are set.
};

// libuv frees a handle only in a later turn of the loop, so it lives apart from its owner.
class Handle {
 public:
  Handle(Loop& loop, std::function<void()> callback);
  Handle(const Handle&) = delete;
  ~Handle();

  template <typename UvHandle>
  UvHandle* as() const {
    return reinterpret_cast<UvHandle*>(handle_);
  }

  template <typename UvHandle, typename... Ignored>
  static void Call(UvHandle* handle, Ignored...) {
    auto* self = static_cast<Handle*>(handle->data);
    self->loop_.Stir();
    self->callback_();
  }

 private:
  Loop& loop_;
  uv_any_handle* handle_;
  std::function<void()> callback_;
};

// Calls back while a descriptor is ready, or has failed; the caller's read or write finds out
// which. The descriptor must outlive it, and keeps its flags.
class Readiness {
 public:
  enum class For { kNothing, kReading, kWriting, kHangUp };

  Readiness(Loop& loop, int descriptor, std::function<void()> callback);

  // Asked at every turn of the loop, and so cheap where nothing changes.
  void Wait(For what) {
    // libuv stops a handle by itself when its descriptor fails.
    if (what != waiting_for_ || (what != For::kNothing && !uv_is_active(handle_.as<uv_handle_t>())))
      Change(what);
  }

 private:
  void Change(For what);

  Handle handle_;
  bool pollable_;  // Files are not: they are always ready.
  For waiting_for_ = For::kNothing;
};

class Timer {
 public:
  Timer(Loop& loop, std::function<void()> callback);
  Timer(const Timer&) = delete;
  ~Timer() { Set(std::nullopt); }

  // Fires once. Empty stops it.
  void Set(Deadline deadline);

  // For a deadline that moves with every call: it may fire early, or for nothing, but is seldom
  // set.
  void SetNoLaterThan(Deadline deadline) {
    if (deadline && !IsDue(deadline_, *deadline)) Set(deadline);
  }

 private:
  void Arm();

  Loop& loop_;
  Handle handle_;
  Deadline deadline_;
};

class SignalWatch {
 public:
  SignalWatch(Loop& loop, int signal, std::function<void()> callback);

 private:
  Handle handle_;
};

// Calls back each time that the loop is about to wait.
class BeforeWaiting {
 public:
  BeforeWaiting(Loop& loop, std::function<void()> callback);

 private:
  std::optional<Handle> handle_;
};

// Calls back on the loop's thread, at least once after each Wake() from any thread.
class LoopWakeup {
 public:
  LoopWakeup(Loop& loop, std::function<void()> callback);

  void Wake() { uv_async_send(handle_.as<uv_async_t>()); }

 private:
  Handle handle_;
};

}  // namespace understudy
