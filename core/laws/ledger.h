// The facts that several laws share: which calls are open, and where each one has been.
//
// They are drawn from events and actions alone, never from the core's state, so that a mistake in
// the core's accounting cannot hide itself. A call leaves when it is answered or cancelled, and a
// worker when it is gone.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/ids.h"
#include "core/laws/contracts.h"
#include "core/settings.h"
#include "core/wire/frame.h"

namespace understudy::laws {

// Anything from the client that calls for a response, even a line that is no request.
struct OpenCall {
  struct Delivery {
    WorkerId worker;
    ByteCount offset;  // Of its first byte in that worker's input.
  };

  Arrival arrival{};
  RequestId id;
  std::optional<Frame> request;  // Empty if it was malformed or too large to be sent.
  std::optional<BatchId> batch;

  bool excused = false;       // It may go without a response.
  bool cancelled = false;     // It stays for this step, or for as long as its batch does.
  bool acknowledged = false;  // A listen that has become session state.

  bool ours = false;  // A call of an agent tool that no worker may get.

  // Its frames cannot be told from another call's, or from ours, so only its response is counted.
  bool ambiguous = false;
  bool met_stand_in = false;  // It was open while understudy answered for the server.

  std::optional<Delivery> delivery;  // To a worker that is not gone.
  int readers = 0;                   // Workers, now gone, that read some of it.
  bool disproved = false;      // Since the last of those, a worker has said that it did not run.
  std::vector<Frame> answers;  // The first and the latest from a worker that had it.

  Method method() const { return request ? (*request)->method : Method::kOther; }
  bool owed() const { return !excused && !cancelled && !acknowledged; }

  // Whether it is certainly in the core's queue. A batch hides which members have been answered.
  bool held() const { return request && !ours && owed() && !ambiguous && !batch && !delivery; }
};

struct LiveWorker {
  enum class Role { kCandidate, kActive, kRetiring, kDismissed };

  WorkerId id{};
  Role role = Role::kCandidate;
  bool spawned = false;
  bool ever_active = false;  // Set from the start of the step that activates it.
  bool failing = false;      // It has exited, or closed a pipe.
  bool stopping = false;     // Its input was closed, or it was signalled.
  bool killed = false;
  bool abandoned = false;

  bool had_number_id = false;  // Of the client's calls.
  bool had_numeric_string_id = false;
  bool first = false;  // No worker had served when it started, and its start has no deadline.
  Declarations declared;
  ByteCount sent;
  std::set<Arrival> calls;
  std::map<RequestId, Method> private_requests;  // Unanswered.
  std::map<RequestId, Arrival> probes;           // Of those, the ones about a call.
};

struct Ledger {
  const OpenCall* FindCall(const RequestId& id) const;
  const LiveWorker* FindWorker(WorkerId id) const;
  const LiveWorker* ActiveWorker() const;

  bool has_agent_tools() const { return settings.agent_tools || rescued; }

  Settings settings;
  std::map<Arrival, OpenCall> calls;
  std::multimap<RequestId, Arrival> calls_by_id;
  std::map<BatchId, std::vector<Arrival>> batches;
  std::map<WorkerId, LiveWorker> workers;
  std::optional<WorkerId> last_started;
  Declarations declared;  // By any worker, gone or not.

  // Understudy answers for a server that has yet to serve.
  bool standing_in = false;
  bool rescued = false;  // The agent tools came on, for a server that was broken.
  bool client_blocked = false;
  bool rolling_over = false;
  bool closing = false;
  bool client_left = false;  // Nobody is there to take answers.
  bool exited = false;
};

std::string Label(const OpenCall& call);
std::string Label(WorkerId worker);

}  // namespace understudy::laws
