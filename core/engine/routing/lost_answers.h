// What a worker prints that may be an answer, but cannot be delivered. The proper answer may still
// come, but is no longer awaited for ever.
#pragma once

#include "core/engine/step_context.h"
#include "core/wire/line.h"

namespace understudy {

// Behind other text, it may only be a log's quotation.
void OnGarbledResponse(StepContext& step, Worker& worker, const Frame& response);
// Returns true if the `mended` response may be another protocol's, which the server has logged.
bool DoubtIfOnlyALog(StepContext& step, Worker& worker, const Batch& mended);

void OnFragment(StepContext& step, Worker& worker, const Fragment& fragment);
// Its id is null, or missing.
void OnNamelessResponse(StepContext& step, Worker& worker, const Frame& response);

// Finds whom the answers without an id were for, once that is certain.
void AttributeLostAnswers(StepContext& step);
// Gives up our own requests whose proper answers have not come.
void ExpireLostAnswers(StepContext& step);

}  // namespace understudy
