// The stages through which every worker after the first comes in, whether it is for a recovery, a
// rollover, a standby or a waking.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/base/last_words.h"
#include "core/base/machine.h"
#include "core/restore/restore_log.h"
#include "core/session/session.h"

namespace understudy {

namespace stage {

// Waits for its process, and for the client to finish its own handshake.
struct Starting {
  static constexpr std::string_view kName = "Starting";
};
struct Initializing {
  static constexpr std::string_view kName = "Initializing";
  Method asked;
  bool operator==(const Initializing&) const = default;
};
struct Cataloguing {
  static constexpr std::string_view kName = "Cataloguing";
};
struct Ready {
  static constexpr std::string_view kName = "Ready";
};
struct Restoring {
  static constexpr std::string_view kName = "Restoring";
  RestoreLog::Stamp planned_up_to{};
  std::vector<RestoreLog::Entry> plan;  // The next entry is last.
  std::optional<RestoreLog::Entry> awaited;
  bool operator==(const Restoring&) const = default;
};

inline constexpr std::array kMoves{
    kMove<Starting, Initializing>, kMove<Starting, Cataloguing>, kMove<Initializing, Cataloguing>,
    kMove<Cataloguing, Ready>,     kMove<Ready, Restoring>,
};

using Stages = Machine<kMoves, Starting, Initializing, Cataloguing, Ready, Restoring>;

}  // namespace stage

// Servers apply the client's roots some time after they get them, and until then one that guards
// folders guards the wrong ones.
class RootsWait {
 public:
  explicit RootsWait(Instant now) : ends_(now + 1s) {}

  void OnAnswered(Instant now) { ends_ = std::min<Instant>(ends_, now + 100ms); }
  Instant ends() const { return ends_; }
  bool operator==(const RootsWait&) const = default;

 private:
  Instant ends_;
};

class Candidate {
 public:
  // A spare waits at Ready until the active worker is lost.
  Candidate(bool spare, Deadline gives_up) : spare_(spare), gives_up_(gives_up) {}
  // The session's first worker, for which we have answered. It may take as long as it would alone.
  static Candidate First() {
    Candidate first(/*spare=*/false, std::nullopt);
    first.first_ = true;
    return first;
  }

  void OpenUnder(Session::Terms terms) { terms_ = terms; }
  void AwaitOpening(Method asked) { machine_.MoveTo(stage::Initializing{asked}); }
  // `expects_roots` says that the server is known to ask for them.
  void BeginCatalog(bool expects_roots, Instant now);
  void BecomeReady();
  void BeginRestoring(Deadline gives_up);

  // It has made progress, or waits for the user. One with no deadline gets none.
  void Prolong(Deadline gives_up) {
    if (gives_up_) gives_up_ = gives_up;
  }
  // A spare becomes the successor.
  void Requisition();

  void OnOutput(std::string_view lines) {
    if (!in<stage::Ready>()) last_words_.Read(lines);
  }
  const LastWords& last_words() const { return last_words_; }

  void OnRootsAsked(Instant now);
  void OnRootsAnswered(Instant now);
  // Returns whether it is still too soon after the roots, or after the time to ask for them.
  bool AwaitRoots(Instant now);
  void SkipRoots() { roots_.reset(); }

  // Entries may come and go while earlier ones are restored, so the plan is checked as it is used.
  // Null if `log` is restored.
  const RestoreLog::Entry* NextEntry(const RestoreLog& log);
  void AwaitNextEntry();
  void Await(RestoreLog::Entry entry) { restoring().awaited = std::move(entry); }
  std::optional<RestoreLog::Entry> TakeAwaited();
  const RestoreLog::Entry* awaited() const;
  // The same, if it is the checkpoint or one of the journal's.
  const RestoreLog::Entry* repeating() const;

  // Its requests for the client wait until it serves. Returns false if too many do.
  bool Park(const Frame& request, Instant now);
  // But one that seems unable to get ready without an answer, such as a login, must ask now.
  std::vector<Frame> TakeBlocking(Instant now);
  void Unpark(const RequestId& id);
  const std::vector<Frame>& parked() const { return parked_; }

  const stage::Stages::Phase& stage() const { return machine_.phase(); }
  template <typename... Stages>
  bool in() const {
    return machine_.in<Stages...>();
  }
  bool spare() const { return spare_; }
  bool first() const { return first_; }
  Session::Terms terms() const { return terms_; }
  bool HasTimedOut(Instant now) const { return IsDue(gives_up_, now); }

  Deadline deadline() const;
  uint64_t moves() const { return machine_.moves() + (requisitioned_ ? 1 : 0); }
  bool operator==(const Candidate&) const = default;

 private:
  stage::Restoring& restoring();
  Deadline BlockedAt() const;

  stage::Stages machine_;
  bool spare_;
  bool first_ = false;
  bool requisitioned_ = false;
  Deadline gives_up_;
  Session::Terms terms_{};
  std::optional<RootsWait> roots_;
  std::vector<Frame> parked_;
  Instant parked_at_{};
  bool has_asked_while_restoring_ = false;
  LastWords last_words_;
};

}  // namespace understudy
