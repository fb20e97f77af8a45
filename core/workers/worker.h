// One running copy of the server, and all that we know of it. Only the pool changes its role.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>

#include "core/base/text.h"
#include "core/mcp/listing.h"
#include "core/rollover/generations.h"
#include "core/workers/answer_habits.h"
#include "core/workers/candidate.h"
#include "core/workers/exposure.h"
#include "core/workers/hang_watch.h"
#include "core/workers/health.h"
#include "core/workers/listen_ends.h"
#include "core/workers/process.h"
#include "core/workers/worker_input.h"

namespace understudy {

class Worker {
 public:
  // The session lives in it. It stays so, once lost or stopped, until its last answers are read.
  struct Active {
    bool forced_out = false;
    bool operator==(const Active&) const = default;
  };
  // Replaced, but still finishing calls that only read.
  struct Retiring {};
  // Told to stop. Its end is no loss.
  struct Dismissed {};
  using Role = std::variant<Candidate, Active, Retiring, Dismissed>;

  Worker(WorkerId id, Generation generation, Role role, Instant now, StopTimes stop_times)
      : id(id),
        generation(std::move(generation)),
        started_at(now),
        process(id, stop_times),
        role_(std::move(role)),
        served_(active()) {}

  const Role& role() const { return role_; }
  Candidate* candidate() { return std::get_if<Candidate>(&role_); }
  const Candidate* candidate() const { return std::get_if<Candidate>(&role_); }
  bool active() const { return Is<Active>(role_); }
  bool forced_out() const { return active() && std::get<Active>(role_).forced_out; }
  bool served() const { return served_; }  // It is or was the active worker.
  std::string label() const { return Cat("worker ", NumberOf(id)); }

  // It has answered something, so it is past its start.
  bool loaded() const { return loaded_; }
  void OnResponse(Instant now) {
    loaded_ = true;
    process.OnResponse(now);
  }

  // It is known to put "jsonrpc" in its responses.
  bool is_proper() const { return is_proper_; }
  void OnProperResponse() { is_proper_ = true; }
  // A candidate that will never serve, and must not save: the active worker may change the
  // server's data after this one has read it.
  bool outdated() const { return outdated_; }
  void Outdate() { outdated_ = true; }
  // It was running when a watched file was last saved.
  bool predates_save() const { return predates_save_; }
  void OnSave() { predates_save_ = true; }

  // Returns whether it is the first.
  bool OnCallAnswered() { return !std::exchange(answered_a_call_, true); }
  bool HasProvedHealthy(Instant now) const;

  // Each returns whether the shell must be told.
  bool SetPaused(bool paused) { return std::exchange(paused_, paused) != paused; }
  bool SetObserved(bool observed) { return std::exchange(observed_, observed) != observed; }
  bool observed() const { return observed_; }

  // The cheapest request that it is known to answer.
  Method ping_method() const { return ping_method_; }
  void OnAbleToAnswer(Method method);

  // Returns true only the first time.
  bool TakeTurnToDiscover() { return !std::exchange(asked_to_discover_, true); }
  void OnDiscovered(Frame result) { discovery_ = std::move(result); }
  const std::optional<Frame>& discovery() const { return discovery_; }
  // Its answer to our initialize.
  void OnInitialized(Frame result) { greeting_ = std::move(result); }
  const std::optional<Frame>& greeting() const { return greeting_; }

  // A server that logs its input quotes the client's answers on its stdout. Its ids for callbacks
  // and the client's for calls both count from 0, so only the content can tell that from a
  // response.
  void OnCallbackAnswered(const Frame& answer);
  bool QuotesCallbackAnswer(const Frame& response) const;

  // The stream of a listen was cut, and it is to be opened again.
  void OnListenCut(const RequestId& id) { cut_listens_.insert(id); }
  std::set<RequestId> TakeCutListens() { return std::exchange(cut_listens_, {}); }

  // It may have changed its tools while nobody listened.
  void OnNewsMissed() { missed_news_ = true; }
  bool TakeMissedNews() { return std::exchange(missed_news_, false); }

  // We have failed a call with this progress token, though the worker may go on with it.
  void OnTokenVoided(RequestId token);
  bool IsVoid(const RequestId& token) const;

  const WorkerId id;
  const Generation generation;
  const Instant started_at;

  // Its parts, each the owner of its own state.
  Process process;
  WorkerInput input;
  OutputTail output;
  Exposure exposure;
  HangWatch cancelled;
  SilenceWatch silence;
  Health health;
  PrivateRequests asked;
  IdSpellings spellings;
  NamelessAnswers nameless;
  ListenEnds listen_ends;
  Listing tools{Method::kToolsList};
  Listing prompts{Method::kPromptsList};

  void Carry(auto& field) {
    field("process", process);
    field("input", input);
    field("output", output);
    field("exposure", exposure);
    field("cancelled", cancelled);
    field("silence", silence);
    field("health", health);
    field("asked", asked);
    field("spellings", spellings);
    field("nameless", nameless);
    field("tools", tools);
    field("prompts", prompts);
    field("loaded", loaded_);
    field("is_proper", is_proper_);
    field("predates_save", predates_save_);
    field("answered_a_call", answered_a_call_);
    field("observed", observed_);
    field("missed_news", missed_news_);
    field("ping_method", ping_method_);
    field("asked_to_discover", asked_to_discover_);
    field("discovery", discovery_);
    field("greeting", greeting_);
    field("callback_answers", callback_answers_);
    field("void_tokens", void_tokens_);
    field("cut_listens", cut_listens_);
  }
  bool operator==(const Worker&) const = default;

 private:
  friend class WorkerPool;

  Role role_;
  bool served_;
  bool loaded_ = false;
  bool is_proper_ = false;
  bool outdated_ = false;
  bool predates_save_ = false;
  bool answered_a_call_ = false;
  bool paused_ = false;
  bool observed_ = false;
  bool missed_news_ = false;
  Method ping_method_ = Method::kPing;
  bool asked_to_discover_ = false;
  std::optional<Frame> discovery_;
  std::optional<Frame> greeting_;
  std::deque<Frame> callback_answers_;
  std::deque<RequestId> void_tokens_;
  std::set<RequestId> cut_listens_;
};

}  // namespace understudy
