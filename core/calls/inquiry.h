// The one understudy/probe that is out, if any.

#pragma once

#include <optional>
#include <utility>

#include "core/base/check.h"
#include "core/base/ids.h"
#include "core/calls/attended_clock.h"
#include "core/wire/frame.h"

namespace understudy {

class Inquiry {
 public:
  static constexpr Duration kPatience = 5s;

  struct Question {
    RequestId call;
    Arrival arrival;
    WorkerId worker;
    ByteCount offset;  // Of its first byte, in all that the worker was sent.
    AttendedTime asked_at;
  };

  void Begin(Question question) {
    UNDERSTUDY_CHECK(!out_);
    out_ = std::move(question);
  }
  // Returns the question, if it was put to `worker`.
  std::optional<Question> End(WorkerId worker) {
    return IsWith(worker) ? std::exchange(out_, std::nullopt) : std::nullopt;
  }

  const std::optional<Question>& out() const { return out_; }
  bool IsWith(WorkerId worker) const { return out_ && out_->worker == worker; }
  std::optional<AttendedTime> deadline() const {
    return out_ ? std::optional(out_->asked_at + kPatience) : std::nullopt;
  }

 private:
  std::optional<Question> out_;
};

}  // namespace understudy
