// The laws.
#pragma once

#include <memory>
#include <vector>

#include "core/laws/law.h"

namespace understudy::laws {

// A call gets exactly one response, or none after the client cancels it. A notification gets none.
std::unique_ptr<Law> OneAnswer(const Ledger& ledger, std::vector<Violation>& violations);

// A call is read by a second worker only if its contract allows, and within its budget.
std::unique_ptr<Law> NoUnauthorisedRepeat(const Ledger& ledger, std::vector<Violation>& violations);

// `not_started` is said only of a call that no worker read, or that the server has said did not
// run.
std::unique_ptr<Law> HonestFailure(const Ledger& ledger, std::vector<Violation>& violations);

// Transparency and Isolation ask one question: where did this frame come from? It is ours, or it is
// a peer's, byte for byte but for the listed edits, and was meant for its recipient. One law
// follows calls and notifications, the other callbacks.
std::unique_ptr<Law> FrameProvenance(const Ledger& ledger, std::vector<Violation>& violations);
std::unique_ptr<Law> CallbackProvenance(const Ledger& ledger, std::vector<Violation>& violations);

// A successor gets a call only after the session is restored in it, or its state is known
// to be lost.
std::unique_ptr<Law> WholeRestoration(const Ledger& ledger, std::vector<Violation>& violations);

// Part of Whole restoration: one checkpoint is asked for at a time, and a successor gets one that a
// worker gave, before the journal.
std::unique_ptr<Law> Checkpointing(const Ledger& ledger, std::vector<Violation>& violations);

// After a loss of state, no write runs until the client has repeated a refused call or an earlier
// one, or has been refused five times.
std::unique_ptr<Law> ToldFirst(const Ledger& ledger, std::vector<Violation>& violations);

// Replayed and queued calls are sent in arrival order.
std::unique_ptr<Law> Order(const Ledger& ledger, std::vector<Violation>& violations);

// Part of Order: --on-stop runs once for each worker that has gone, before any start and the exit.
std::unique_ptr<Law> OnStop(const Ledger& ledger, std::vector<Violation>& violations);

// A failed candidate leaves the active worker untouched.
std::unique_ptr<Law> LastKnownGood(const Ledger& ledger, std::vector<Violation>& violations);

// Only a trial starts beside a worker whose tools include an undeclared write, no such write
// runs while a copy starts, and no copy with older data is let save it.
std::unique_ptr<Law> OneWriter(const Ledger& ledger, std::vector<Violation>& violations);

// Every queue and table has a limit, and every hold of ours a deadline.
std::unique_ptr<Law> Bounds(const Ledger& ledger, std::vector<Violation>& violations);

// Once faults stop, every call is answered and every retired worker is gone.
std::unique_ptr<Law> Progress(const Ledger& ledger, std::vector<Violation>& violations);

}  // namespace understudy::laws
