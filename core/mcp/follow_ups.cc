#include "core/mcp/follow_ups.h"

namespace understudy {

bool IsContinuation(const Frame& request) {
  return (request->request_state || request->input_responses) &&
         (request->method == Method::kToolsCall || request->method == Method::kPromptsGet ||
          request->method == Method::kResourcesRead);
}

bool FollowsUp(const Frame& request) {
  const Method method = request->method;
  return method == Method::kTasksGet || method == Method::kTasksResult ||
         method == Method::kTasksList || method == Method::kTasksCancel ||
         method == Method::kTasksUpdate || IsContinuation(request);
}

bool LeavesWorkOpen(const Frame& result) {
  return result->kind == FrameKind::kResult &&
         (result->result_type.Spells("input_required") || TaskIn(result));
}

// Revision 2025-11-25 nests the task in the result; the extension makes it the result.
JsonView TaskIn(const Frame& result) {
  if (result->result_type.Spells("task")) return result->body;
  return result->task["taskId"].is_string() && result->task["status"] ? result->task : JsonView();
}

}  // namespace understudy
