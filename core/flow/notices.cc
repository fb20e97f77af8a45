#include "core/flow/notices.h"

#include "core/wire/compose.h"

namespace understudy {
namespace {

std::string WhyStale(const Books& books, const Worker& worker) {
  if (!worker.active()) return "The call began before the saved code was loaded.";
  if (books.rollover && !books.rollover->blocker.empty()) {
    return Cat("The saved code is waiting to be loaded: ", books.rollover->blocker, ".");
  }
  if (books.rollover && Is<Rollover::Building>(books.rollover->phase))
    return "The build is still running.";
  const std::optional<Rejection>& rejection = books.generations.last_rejection();
  if (books.rollover || !rejection) return "The saved code has not been loaded yet.";
  return Cat("The saved code was rejected: ", rejection->reason, ".",
             rejection->output.empty() ? "" : "\nLast output:\n", rejection->output);
}

}  // namespace

void AppendNotices(Turn& turn, const Worker& worker, const Call& call, const Frame& result,
                   Splice& splice) {
  Books& books = turn.books;
  const bool crashed = books.untold_crash && worker.active();
  const bool stale = turn.settings.watches && books.generations.IsStale(worker.generation);
  const bool ran_twice = call.may_have_run() && books.SafetyOf(call.request, worker).repeat() ==
                                                    Safety::Repeat::kUnlessOverlapped;
  if (!turn.settings.notices || !(crashed || ran_twice || stale || books.untold_loop)) return;
  const JsonView content = result->body["content"];
  if (!content.is_array()) return;
  std::string notice = "[understudy]";
  if (crashed) {
    notice += Cat(" The server ", *books.untold_crash,
                  " and was restarted. What it held in memory is gone.");
    books.untold_crash.reset();
  }
  if (ran_twice) {
    notice +=
        " The server was lost during this call, so the call ran twice. This is the second "
        "result: the first run may already have made the change.";
  }
  if (stale)
    notice += Cat(" This result came from older code than is saved. ", WhyStale(books, worker));
  if (books.untold_loop) {
    notice +=
        Cat(" Changes of ", *books.untold_loop,
            " during a reload are now ignored, because the server or its build seems to write it.");
    books.untold_loop.reset();
  }
  splice.Append(content, TextBlock(notice));
}

}  // namespace understudy
