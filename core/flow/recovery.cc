#include "core/flow/recovery.h"

#include "core/flow/agent_tools.h"
#include "core/flow/answers.h"
#include "core/flow/candidates.h"
#include "core/flow/copies.h"
#include "core/flow/departures.h"
#include "core/flow/memory.h"
#include "core/flow/takeover.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

// A write must wait for a spare that is starting, so none starts while calls are coming.
constexpr Duration kQuietBeforeSpare = 1s;

void Recover(Turn& turn) {
  Books& books = turn.books;
  if (Worker* spare = books.spare(); spare && spare->process.sound() && !books.successor()) {
    spare->candidate()->spare = false;
  }
  if (Worker* successor = books.successor()) {
    if (!successor->outdated && Restore(turn, *successor)) Activate(turn, *successor);
    return;
  }
  // Calls are waiting for saved code that is being built, so old code would start for nothing.
  const bool new_code_is_coming = books.rollover && books.rollover->save_hold;
  if (MayStartWorker(books) && !new_code_is_coming) {
    StartCandidate(turn, books.generations.fallback(), /*spare=*/false);
  }
}

bool WantsSpare(const Books& books) {
  const auto is_candidate = [](const auto& entry) { return entry.second.candidate() != nullptr; };
  return books.settings.standby && books.active() != nullptr && books.session.live() &&
         !books.closing && (!books.rollover || Is<Rollover::Waiting>(books.rollover->phase)) &&
         std::none_of(books.workers.begin(), books.workers.end(), is_candidate) &&
         MayStartWorker(books) &&
         (books.settings.stateless ||
          (!books.spare_renounced && books.active()->loaded && !HoldsData(books, *books.active()) &&
           !HasWork(books, *books.active()) && books.queue.empty()));
}

Instant SpareDueAt(const Books& books) {
  const Instant quiet_at =
      books.settings.stateless ? Instant() : books.last_activity + kQuietBeforeSpare;
  return std::max(quiet_at, books.next_spare_at.value_or(quiet_at));
}

void RenounceSpareIfUnsafe(Turn& turn, const Worker& active) {
  const Settings& settings = turn.settings;
  if (!settings.standby || settings.stateless || turn.books.spare_renounced) return;
  if (!settings.container && active.exposure.known() != Access::kUndeclaredWrite) return;
  turn.books.spare_renounced = true;
  turn.Log(Occurrence::kWarning,
           Cat("keeping no spare: ",
               settings.container ? "a second container could not be killed"
                                  : "it would miss the writes that this server takes",
               "; add --stateless if the server keeps nothing in memory that matters"));
}

Deadline IdleDeadline(const Books& books) {
  const Worker* active = books.active();
  if (!books.settings.idle_stop || active == nullptr || HasWork(books, *active) ||
      !books.queue.empty() || books.rollover || books.session.mid_handshake() || books.memory.pin ||
      !books.memory.unjudged.empty() || active->cancelled.size() > 0 ||
      books.callbacks.HasAny(active->id) || HasResourceSubscriptions(books)) {
    return std::nullopt;
  }
  return After(books.last_activity, books.settings.idle_stop);
}

void Serve(Turn& turn) {
  Books& books = turn.books;
  RenounceSpareIfUnsafe(turn, *books.active());
  if (IsDue(IdleDeadline(books), turn.now)) {
    turn.Log(Occurrence::kWorkerRetiring, *books.active(),
             Cat("stops, having been idle for ", Spell(*turn.settings.idle_stop)));
    Dismiss(turn, *books.active());
    books.service = service::Stopped{.gave_up = false};
  } else if (WantsSpare(books) && SpareDueAt(books) <= turn.now) {
    StartCandidate(turn, books.generations.fallback(), /*spare=*/true);
  }
}

std::optional<SharedText> HeldAnswer(const Books& books, const Frame& request) {
  const Dialect& dialect = books.session.dialect();
  const bool modern = Is<Dialect::Modern>(dialect.era());
  if (request->method == Method::kPing && !modern) return dialect.Result(request, {});
  if (modern && !request->version.Spells(dialect.version())) return std::nullopt;
  if (request->method == Method::kDiscover && modern && books.offer.discovery) {
    const Frame& held = *books.offer.discovery;
    Splice answer = PromiseAnnouncements(held);
    return answer.Replace(held->id_text, request->id_text.text()).Apply();
  }
  if (request->method != Method::kToolsList || request->body["cursor"] || !books.offer.tools) {
    return std::nullopt;
  }
  std::vector<std::string> tools = books.offer.tools->Definitions();
  for (std::string& tool : AgentToolDefinitions(books.settings)) tools.push_back(std::move(tool));
  return dialect.Result(request, JsonObject().Json("tools", JsonArray(tools)));
}

}  // namespace

void AdvanceService(Turn& turn) {
  Books& books = turn.books;
  Match(
      Service(books.service), [](service::Unstarted) {}, [&](service::Serving) { Serve(turn); },
      [](service::Settling) {}, [&](service::Recovering) { Recover(turn); },
      [&](service::BackingOff backing_off) {
        if (backing_off.until <= turn.now || books.successor())
          books.service = service::Recovering{};
      },
      [&](service::Stopped) {
        if (books.queue.requests() > 0 || books.successor()) books.service = service::Recovering{};
      });
}

Deadline ServiceDeadline(const Books& books) {
  if (const auto* backing_off = std::get_if<service::BackingOff>(&books.service)) {
    return backing_off->until;
  }
  return WantsSpare(books) ? SpareDueAt(books) : IdleDeadline(books);
}

bool AnswerWhileIdle(Turn& turn, const Call& call) {
  const auto* stopped = std::get_if<service::Stopped>(&turn.books.service);
  if (stopped == nullptr || stopped->gave_up || !turn.settings.idle_stop || turn.books.rollover)
    return false;
  std::optional<SharedText> answer = HeldAnswer(turn.books, call.request);
  if (answer) Answer(turn, call, std::move(*answer));
  return answer.has_value();
}

}  // namespace understudy
