// What the server holds in memory for this session, and what becomes of it with a new worker.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "core/base/ids.h"
#include "core/mcp/catalog.h"
#include "core/restore/context.h"
#include "core/restore/restore_log.h"

namespace understudy {

struct SessionMemory {
  // State that no successor can be given.
  struct Pin {
    WorkerId worker;
    std::string cause;
  };

  // A tool's call that returned before the tool was listed, so that what it left is not yet known.
  struct Unjudged {
    Frame request;
    WorkerId worker;
    bool failed;
    bool repeatable;  // It was a whole call: it began no task and continued no round.
  };

  RestoreLog restore_log;
  std::optional<Pin> pin;
  Context context;
  std::deque<Unjudged> unjudged;
  ByteCount unjudged_bytes;
  SharedCatalog tools_seen;  // The latest whole listing of any worker: the judge of last resort.

  // State was lost while no tool call was waiting: the next one must fail, for this reason.
  std::optional<std::string> untold_loss;

  // Successors in a row that died or stalled over the journal.
  int journal_casualties = 0;
};

}  // namespace understudy
