#include "core/engine/routing/idle_answers.h"

#include "core/engine/answers.h"
#include "core/engine/edits.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

std::optional<SharedText> HeldAnswer(const Engine& engine, const Frame& request) {
  const Dialect& dialect = engine.session.dialect();
  const bool modern = Is<Dialect::Modern>(dialect.era());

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

std::optional<SharedText> OwnAnswer(const Engine& engine, const Frame& request) {
  if (const Frame* kept = engine.finished_tasks.AnswerTo(request);
      kept && !engine.open_work.OwnerOf(request))
    return WithId(*kept, request->id_text.text());
  const auto* stopped = std::get_if<service::Stopped>(&engine.workers.service());
  if (stopped == nullptr) return std::nullopt;
  if (request->method == Method::kPing) return engine.session.dialect().Result(request, {});
  if (stopped->gave_up || !engine.settings.idle_stop || engine.rollover.under_way() ||
      engine.stand_in.active())
    return std::nullopt;
  return HeldAnswer(engine, request);
}

}  // namespace

bool AnswerWithoutWorker(StepContext& step, const Call& call) {
  std::optional<SharedText> answer = OwnAnswer(step.engine, call.request);
  if (answer) Answer(step, call, std::move(*answer));
  return answer.has_value();
}

}  // namespace understudy
