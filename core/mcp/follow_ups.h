// Tells the messages of tasks and multi-round calls from those of whole calls.
#pragma once

#include "core/wire/frame.h"

namespace understudy {

// Whether `request` carries the input that an earlier round asked for.
inline bool IsContinuation(const Frame& request) {
  return (request->request_state || request->input_responses) &&
         (request->method == Method::kToolsCall || request->method == Method::kPromptsGet ||
          request->method == Method::kResourcesRead);
}

// Whether `request` is a continuation or one of tasks/*.
inline bool FollowsUp(const Frame& request) {
  const Method method = request->method;
  return method == Method::kTasksGet || method == Method::kTasksResult ||
         method == Method::kTasksList || method == Method::kTasksCancel ||
         method == Method::kTasksUpdate || IsContinuation(request);
}

// The task that `result` begins, if any. Revision 2025-11-25 nests it in the result; the extension
// makes it the result.
inline JsonView TaskIn(const Frame& result) {
  if (result->result_type.Spells("task")) return result->body;
  const JsonView task = result->task;
  return task && task["taskId"].is_string() && task["status"] ? task : JsonView();
}

// Whether `result` is not the end of the work that its request began.
inline bool LeavesWorkOpen(const Frame& result) {
  return result->kind == FrameKind::kResult &&
         (result->result_type.Spells("input_required") || TaskIn(result));
}

}  // namespace understudy
