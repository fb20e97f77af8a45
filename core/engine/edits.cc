#include "core/engine/edits.h"

#include <set>
#include <string>

#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/mcp/agent_tools.h"
#include "core/mcp/notice_member.h"
#include "core/mcp/snapshot.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

void EditTools(const Engine& engine, const Frame& page, Splice& splice) {
  const JsonView tools = page->body["tools"];
  for (const JsonView tool : tools.Elements()) {
    HideEffect(tool, splice);
    if (engine.settings.notices) DeclareNotice(tool, splice);
  }
  if (!engine.has_agent_tools() || !tools.is_array() || page->body["nextCursor"].is_string())
    return;
  for (const std::string& tool : AgentToolDefinitions(engine.stand_in.news()))
    splice.Append(tools, tool);
}

// A client's cache would outlive the generation that filled it.
bool MustNotBeCached(const Settings& settings, Method method) {
  const bool expects_new_code =
      settings.watches || settings.agent_tools || settings.follows_channel;
  return IsListing(method) || (method == Method::kResourcesRead && expects_new_code);
}

SharedText WithFinishedTasks(const Engine& engine, const Frame& page) {
  const JsonView tasks = page->body["tasks"];
  if (!tasks.is_array() || page->body["nextCursor"].is_string()) return page.text();
  std::set<std::string> listed;
  for (const JsonView task : tasks.Elements()) listed.insert(task["taskId"].String());
  Splice splice(page.text());
  for (const std::string& task : engine.finished_tasks.Statuses()) {
    if (listed.insert(JsonView(task)["taskId"].String()).second) splice.Append(tasks, task);
  }
  return splice.Apply();
}

}  // namespace

SharedText AsClientSees(const Engine& engine, Method method, const Frame& response) {
  if (response->kind != FrameKind::kResult) return response.text();
  if (method == Method::kInitialize || method == Method::kDiscover)
    return PromiseAnnouncements(response).Apply();
  if (method == Method::kTasksList) return WithFinishedTasks(engine, response);
  if (!MustNotBeCached(engine.settings, method)) return response.text();
  Splice splice(response.text());
  if (const JsonView ttl = response->body["ttlMs"]) splice.Replace(ttl, "0");
  if (method == Method::kToolsList) EditTools(engine, response, splice);
  return splice.Apply();
}

SharedText ComposeList(const Engine& engine, const Frame& request, std::string_view entries) {
  const SharedText list = engine.session.dialect().Result(
      request, JsonObject().Json(EntriesMember(request->method), entries));
  return AsClientSees(engine, request->method, Reread(list));
}

}  // namespace understudy
