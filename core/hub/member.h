// One client under --share, and what is kept apart for it: a window, a handshake session, or all
// the HTTP clients of revision 2026-07-28 together.

#pragma once

#include <deque>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/hub/client_setups.h"
#include "core/hub/outbox.h"

namespace understudy::hub {

class Group;

// For a member that is no window. The hub treats it as the step of a session.
struct Letter {
  SessionNumber to;
  std::variant<understudy::Action, SharedCatalog, News> content;
};

class Member {
 public:
  // The roots of a client that cannot give any.
  static constexpr std::string_view kNoRoots = "none";

  // `out` and `mail` must outlive it.
  Member(Outbox& out, std::vector<Letter>& mail, SessionNumber number,
         std::optional<ExchangeId> window, bool is_many)
      : out_(out), mail_(mail), number_(number), window_(window), is_many_(is_many) {}

  // Call with the requests of each line that it sends.
  void Expect(const Line& line);
  // With no response, the request was cancelled.
  void Answer(const RequestId& id, const std::optional<SharedText>& response);
  void Tell(SharedText line);
  void Tell(const SharedCatalog& tools);
  void Tell(News news, const Settings& settings);
  void SayGoodbye();
  Arrival NextArrival() { return Increment(last_arrival_); }

  // `server_id` is the id under which the worker has asked, or empty if we ask for its roots.
  // Returns the id that it is to be asked under.
  std::string OpenQuestion(std::string server_id);
  std::optional<std::string> TakeQuestion(const RequestId& id);
  // Returns the id that it was asked under.
  std::optional<std::string> WithdrawQuestion(const RequestId& server_id);
  std::vector<std::string> TakeServersQuestions();

  SessionNumber number() const { return number_; }
  std::optional<ExchangeId> window() const { return window_; }
  // It tells its own clients apart.
  bool is_many() const { return is_many_; }
  bool awaits_answers() const { return !awaited_.empty(); }
  JsonView capabilities() const { return opening ? (*opening)->body["capabilities"] : JsonView(); }

  // The rest are plain records, which Sharing and its group write.
  Group* group = nullptr;
  bool has_had_group = false;
  std::optional<Frame> opening;  // Its initialize.
  bool is_initialized = false;
  std::deque<Frame> held;  // Until it has a group that is ready and fits.

  std::optional<std::string> roots;  // Canonical JSON.
  bool was_asked_for_roots = false;
  Deadline roots_due;

  std::optional<size_t> log_level;
  std::set<std::string> subscriptions;
  std::vector<Frame> listens;  // Those that we serve in the server's place.
  std::deque<std::string> tasks;
  ClientSetups memory;

 private:
  struct OpenBatch {
    std::set<RequestId> awaited;
    std::vector<std::string> answers;
  };

  Outbox& out_;
  std::vector<Letter>& mail_;
  SessionNumber number_;
  std::optional<ExchangeId> window_;
  bool is_many_;
  std::set<RequestId> awaited_;
  std::list<OpenBatch> batches_;
  std::map<RequestId, std::string> questions_;
  uint64_t last_question_ = 0;
  Arrival last_arrival_{};
};

}  // namespace understudy::hub
