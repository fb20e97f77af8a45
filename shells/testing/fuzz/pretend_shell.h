// Feeds events to the core under the laws, and remembers what the core's actions have asked for.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "core/laws/law_checker.h"
#include "core/link/link.h"
#include "core/step.h"
#include "core/wire/decoder.h"

namespace understudy::fuzz {

class PretendShell {
 public:
  struct Request {
    Frame frame;
    ByteCount end;  // In its worker's input.
  };

  struct Worker {
    bool spawned = false;
    bool exited = false;
    bool output_ended = false;
    bool killed = false;
    ByteCount sent;
    ByteCount read;  // At least: it has answered what lies before.
    std::vector<Request> unanswered;
    // Of a remote worker, whose events are all its link's.
    std::optional<link::Link> link;
    std::map<ExchangeId, link::Request> requests;
  };

  explicit PretendShell(Settings settings);

  // Throws, with a transcript of the shrunk session, if the step breaks a law.
  void Emit(Event::What what);
  void ExpectRest();
  // Emits all that follows from it, in that worker's link or any other.
  void TellLink(WorkerId id, ExchangeId exchange, decltype(link::Input::what) what);
  void AdvanceLinks();

  // Never past the core's deadline, which gets its tick.
  void Wait(Duration duration);

  // As the splitter and decoder would deliver `text`; or its outline, if it is to be `oversize`.
  Line LineFrom(Decoder::Source source, std::string_view text, bool oversize);

  // Whoever answers one of these takes it away.
  std::map<WorkerId, Worker> workers;
  std::vector<Frame> callbacks;
  bool building = false;
  std::vector<WorkerId> measured;
  std::vector<WorkerId> counted;
  bool wants_turn = false;
  std::vector<WorkerId> running_on_stop;
  bool reading_channel = false;
  bool loading_snapshot = false;

  bool exited() const { return exited_; }

 private:
  void Note(const Action& action);
  void ExpectNone(const std::vector<laws::Violation>& violations) const;

  Settings settings_;
  State state_;
  laws::LawChecker laws_;
  Decoder client_decoder_{Decoder::Source::kClient};
  Decoder worker_decoder_{Decoder::Source::kWorker};
  std::vector<Event> events_;
  Instant now_;
  bool exited_ = false;
};

}  // namespace understudy::fuzz
