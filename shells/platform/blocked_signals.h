// While it lives, this thread gets no signal. A thread that it starts meanwhile never does, so that
// the loop's thread alone can hold them back.

#pragma once

#include <csignal>

namespace understudy {

class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace understudy
