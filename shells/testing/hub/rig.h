// A hub with real sessions, made-up servers and virtual time. It stands where the shell would.
//
// It throws std::logic_error if a session breaks a law, or the hub its word to the shell; and if
// the writes of two sessions overlap, though neither has run for long.

#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/hub/hub.h"
#include "core/laws/law_checker.h"
#include "core/step.h"

namespace understudy::hub {

// A tool whose name begins with "get" only reads. A call with the argument "as" sets the identity
// under which its process runs all later calls.
struct Habits {
  std::vector<std::string> tools = {"get_note", "add_note"};
  bool shakes_hands = true;
  bool is_modern = true;
  bool starts = true;
  bool saves = true;  // It writes to disk in each write.
  bool asks_for_roots = false;
  bool has_a_tool_for_sampling = false;  // Listed only to a client that can.
};

class Rig final : private IdSource {
 public:
  // One copy of the server. They are numbered from 1 in the order of their start.
  struct Process {
    SessionNumber session;
    WorkerId worker;
    bool trial = false;
    bool runs = true;
    std::string opened_by = {};  // The name in the clientInfo of its handshake.
    std::string identity = {};
    std::string capabilities = {};
    std::string roots = {};
    ByteCount written = {};
    bool was_let_save = false;
    std::vector<Frame> calls = {};  // Those that it has yet to answer.
    std::vector<Frame> received = {};
  };
  struct Message {
    std::string event_id;
    std::string line;  // Empty in an event that only opens a stream.
  };
  struct Reply {
    std::string Header(std::string_view name) const;
    // All its lines, joined.
    std::string Text() const;

    int status = 0;  // Zero until it begins.
    std::vector<understudy::Header> headers;
    std::vector<Message> messages;
    bool streams = false;
    bool is_over = false;
  };

  // With `signs_ids`, any rig can take up the sessions of any other.
  explicit Rig(Plan plan = {}, Habits habits = {}, bool signs_ids = false);

  ExchangeId Request(ServedRequest request);
  void HangUp(ExchangeId exchange);
  void Slow(ExchangeId exchange, bool again = false);
  const Reply& reply(ExchangeId exchange) const { return replies_.at(exchange); }

  // A window's reply is all that it is sent.
  ExchangeId OpenWindow();
  void WriteFrom(ExchangeId window, std::string_view line);
  void CloseWindow(ExchangeId window);

  // Its result quotes the arguments, the process's number and the identity.
  void Answer(size_t process, size_t call = 0);
  void AnswerAll();
  void Say(size_t process, std::string_view line);
  void Crash(size_t process);
  // As if a check had failed in it.
  void Break(SessionNumber session);
  void Signal();
  void Rollover(Ticket ticket);
  void Pass(Duration time);

  const Hub& hub() const { return hub_; }
  Instant now() const { return now_; }
  Habits& habits() { return habits_; }
  const Process& process(size_t number) const { return processes_.at(number - 1); }
  size_t last_process() const { return processes_.size(); }
  std::vector<size_t> Running() const;
  const std::string& log() const { return log_; }
  const std::vector<action::RolloverOutcome>& outcomes() const { return outcomes_; }
  bool finished() const { return finished_; }

 private:
  struct Session {
    explicit Session(const Settings& settings) : state(settings), laws(settings) {}
    State state;
    laws::LawChecker laws;
    SharedCatalog tools;
    std::map<WorkerId, size_t> processes;
    bool confined = false;
  };

  std::string Issue(JsonView opening) override;
  std::optional<std::string> OpeningIn(const std::string& id) override;
  std::string NewIncarnation() override;

  // Performs these, and all that follows from them at this instant.
  void Run(Actions actions);
  void Perform(Action& action);
  Reply& OpenReply(ExchangeId exchange);
  void Step(SessionNumber number, const Event& event);
  void Perform(SessionNumber number, const understudy::Action& action);
  void Receive(size_t process, const Frame& frame);
  void CheckOneWriter(size_t process, const Frame& call);
  void Write(size_t process, const SharedText& line);
  void End(size_t process, int code);

  const Settings settings_;
  Habits habits_;
  const bool signs_ids_;
  Hub hub_;
  Instant now_{1h};
  uint64_t last_id_ = 0;
  std::deque<Action> to_perform_;
  std::map<SessionNumber, std::unique_ptr<Session>> sessions_;
  std::deque<Process> processes_;
  struct LatestWrite {
    size_t process;
    RequestId id;
    Instant at;
  };
  std::vector<LatestWrite> writes_;
  std::map<ExchangeId, Reply> replies_;
  Decoder decoder_{Decoder::Source::kWorker};
  std::string log_;
  std::vector<action::RolloverOutcome> outcomes_;
  bool finished_ = false;
};

}  // namespace understudy::hub
