#include "core/hub/client_setups.h"

#include "core/base/text.h"
#include "core/mcp/notice_member.h"

namespace understudy::hub {
namespace {

Contract ContractOf(const Frame& call, const Catalog& tools, const Settings& settings) {
  const Catalog::Entry* entry = tools.Find(call->tool);
  return entry != nullptr ? entry->contract
                          : ReadContract(call->tool, {}, settings.overrides).contract;
}

}  // namespace

std::optional<Failure> ClientSetups::Admit(const Call& call, const Catalog& tools,
                                           const Settings& settings, Instant now) {
  using Kind = LossGuard::Request::Kind;
  const Frame& request = call.request;
  const bool calls_tool = request->method == Method::kToolsCall;
  has_called_ |= calls_tool;
  if (!guard_.Concerns(call.arrival) || !(calls_tool || request->method == Method::kResourcesRead))
    return std::nullopt;
  Kind kind = Kind::kOfTheHost;
  if (calls_tool)
    kind = ContractOf(request, tools, settings).only_reads ? Kind::kToolRead : Kind::kToolWrite;
  if (guard_.Judge({kind, Gist::Of(request), call.arrival, call.arrived_at}, request->id, now) !=
      LossGuard::Verdict::kRefuse)
    return std::nullopt;
  owes_notice_ &= !calls_tool;
  // Two clients may give the same name, so neither is shown the other's arguments.
  return Failure::NotStarted(
      Failure::Reason::kStateLost,
      DescribeRestart("was restarted") + guard_.DescribeLoss(/*with_arguments=*/false));
}

SharedText ClientSetups::OnAnswered(const Call& call, const Frame& response, const Catalog& tools,
                                    const Settings& settings, Instant now) {
  const Frame& request = call.request;
  if (IsFailureFor(response, Failure::Reason::kStateLost)) {
    // It was under way during the loss, so the State has refused it. Its repeat is to run.
    Admit(call, tools, settings, now);
    return response.text();
  }
  if (request->method != Method::kToolsCall || response->kind != FrameKind::kResult)
    return response.text();
  const Contract contract = ContractOf(request, tools, settings);
  const bool failed = response->is_error.is_true();
  if (!failed && !response->result_type.Spells("input_required")) guard_.OnSucceeded(call.arrival);
  if (!settings.stateless && !IsFailure(response))
    setups_.OnAnswered(request, contract.SetupBy(request, tools.shared_words()),
                       !contract.only_reads, failed);
  if (!owes_notice_ || !settings.notices) return response.text();
  const Catalog::Entry* tool = tools.Find(request->tool);
  const bool admits = tool != nullptr && AdmitsNotice(JsonView(tool->definition.view()));
  if (!HasRoomForNotice(response, admits)) return response.text();
  owes_notice_ = false;
  guard_.OnListShown(now);
  return WithNotice(response, admits,
                    Cat(" ", DescribeRestart("was restarted"),
                        guard_.up() ? guard_.DescribeLoss(/*with_arguments=*/false) : "",
                        ". This call ran afterwards."));
}

void ClientSetups::OnNews(News news, const Settings& settings) {
  if (news.state_lost && has_called_)
    guard_.OnStateLost("it could not be restored in a new worker");
  if (!news.restarted) return;
  owes_notice_ |= has_called_ && (news.crashed || !settings.stateless);
  if (news.asked) setups_.OnRestartAsked();
  LostSetups lost = setups_.Lose([](const std::string&, bool) { return true; });
  if (lost.any()) guard_.OnSetupsLost(std::move(lost));
}

void ClientSetups::OnResumed(const Catalog& tools, const Settings& settings) {
  has_called_ = owes_notice_ = true;
  if (!CanBeShared(tools, settings)) guard_.OnSetupsLost({.incomplete = true, .exact = false});
}

std::optional<News> NewsWatch::OnStep(const std::vector<understudy::Action>& actions,
                                      const Settings& settings) {
  bool activated = false;
  bool state_lost = false;
  for (const understudy::Action& action : actions) {
    const auto* log = std::get_if<action::Log>(&action);
    if (log == nullptr) continue;
    activated |= log->occurrence == Occurrence::kWorkerActivated;
    state_lost |= log->occurrence == Occurrence::kStateLost;
    next_.crashed |= log->occurrence == Occurrence::kWorkerLost;
    next_.asked |= log->occurrence == Occurrence::kRolloverActivated && !settings.follows_channel;
  }
  News news = activated ? std::exchange(next_, {}) : News{};
  news.restarted = activated && std::exchange(has_served_, true);
  news.asked &= !news.crashed;
  news.state_lost = state_lost;
  return news.restarted || state_lost ? std::optional(news) : std::nullopt;
}

}  // namespace understudy::hub
