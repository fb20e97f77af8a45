#include "core/hub/member.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/json/text.h"

namespace understudy::hub {

void Member::Expect(const Line& line) {
  OpenBatch batch;
  for (const Frame& frame : FramesIn(line)) {
    if (frame->kind != FrameKind::kRequest || frame->method == Method::kListen) continue;
    awaited_.insert(frame->id);
    if (Is<Batch>(line.content)) batch.awaited.insert(frame->id);
  }
  if (!batch.awaited.empty()) batches_.push_back(std::move(batch));
}

void Member::Answer(const RequestId& id, const std::optional<SharedText>& response) {
  awaited_.erase(id);
  const auto batch = std::ranges::find_if(
      batches_, [&](const OpenBatch& each) { return each.awaited.contains(id); });
  if (batch == batches_.end()) return response ? Tell(*response) : void();
  batch->awaited.erase(id);
  if (response) batch->answers.emplace_back(response->view());
  if (!batch->awaited.empty()) return;
  if (!batch->answers.empty()) Tell(SharedText(JsonArray(batch->answers)));
  batches_.erase(batch);
}

void Member::Tell(SharedText line) {
  if (window_) return out_.Add(SendToWindow{*window_, std::move(line)});
  mail_.push_back({number_, action::SendToClient{std::move(line)}});
}

void Member::Tell(const SharedCatalog& tools) {
  if (!window_ && tools) mail_.push_back({number_, tools});
}

void Member::Tell(News news, const Settings& settings) {
  is_many_ ? mail_.push_back({number_, news}) : memory.OnNews(news, settings);
}

void Member::SayGoodbye() {
  window_ ? out_.Add(CloseWindow{*window_}) : mail_.push_back({number_, action::Exit{0}});
}

std::string Member::OpenQuestion(std::string server_id) {
  // Only our latest counts, so that a client which never answers costs nothing.
  if (server_id.empty())
    std::erase_if(questions_, [](const auto& question) { return question.second.empty(); });
  std::string id = Cat(++last_question_);
  questions_.emplace(RequestId(JsonView(id)), std::move(server_id));
  return id;
}

std::optional<std::string> Member::TakeQuestion(const RequestId& id) {
  const auto question = questions_.extract(id);
  return question ? std::optional(question.mapped()) : std::nullopt;
}

std::optional<std::string> Member::WithdrawQuestion(const RequestId& server_id) {
  const auto question = std::ranges::find_if(questions_, [&](const auto& each) {
    return !each.second.empty() && RequestId(JsonView(each.second)) == server_id;
  });
  return question == questions_.end() ? std::nullopt
                                      : std::optional(questions_.extract(question).key().Json());
}

std::vector<std::string> Member::TakeServersQuestions() {
  std::vector<std::string> ids;
  std::erase_if(questions_, [&](const auto& question) {
    if (!question.second.empty()) ids.push_back(question.second);
    return !question.second.empty();
  });
  return ids;
}

}  // namespace understudy::hub
