#include "core/engine/routing/idle_answers.h"

#include "core/engine/answers.h"
#include "core/engine/edits.h"

namespace understudy {
namespace {

std::optional<SharedText> HeldAnswer(const Engine& engine, const Frame& request) {
  const Dialect& dialect = engine.session.dialect();
  const bool modern = Is<Dialect::Modern>(dialect.era());
  if (request->method == Method::kPing && !modern) return dialect.Result(request, {});
  if (modern && !request->version.Spells(dialect.version())) return std::nullopt;
  if (request->method == Method::kDiscover && modern && engine.published.discovery()) {
    const Frame& held = *engine.published.discovery();
    Splice answer = PromiseAnnouncements(held);
    return answer.Replace(held->id_text, request->id_text.text()).Apply();
  }
  if (request->method != Method::kToolsList || request->body["cursor"] ||
      !engine.published.tools()) {
    return std::nullopt;
  }
  return ComposeList(engine, request, JsonArray(engine.published.tools()->Definitions()));
}

}  // namespace

bool AnswerWhileIdle(StepContext& step, const Call& call) {
  const auto* stopped = std::get_if<service::Stopped>(&step.engine.workers.service());
  if (stopped == nullptr || stopped->gave_up || !step.settings.idle_stop ||
      step.engine.rollover.under_way() || step.engine.stand_in.active())
    return false;
  std::optional<SharedText> answer = HeldAnswer(step.engine, call.request);
  if (answer) Answer(step, call, std::move(*answer));
  return answer.has_value();
}

}  // namespace understudy
