#include "core/calls/safety.h"

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/json/text.h"
#include "core/mcp/follow_ups.h"

namespace understudy {
namespace {

bool IsSessionSetting(Method method) {
  return method == Method::kInitialize || method == Method::kSetLevel ||
         method == Method::kSubscribe || method == Method::kUnsubscribe ||
         method == Method::kListen;
}

bool IsPlainRead(Method method) {
  return method == Method::kPing || method == Method::kDiscover ||
         method == Method::kResourcesRead || method == Method::kPromptsGet ||
         method == Method::kComplete;
}

bool ReadsTask(Method method) {
  return method == Method::kTasksGet || method == Method::kTasksResult ||
         method == Method::kTasksList;
}

}  // namespace

Safety::Safety(const Frame& request, const Listing& tools, const ContractOverrides& overrides)
    : request_(request) {
  const Method method = request->method;
  if (method != Method::kToolsCall) {
    assumed_.emplace();
    may_write_ = !IsListing(method) && !IsPlainRead(method) && !IsSessionSetting(method) &&
                 !ReadsTask(method);
    // Whatever tasks/* does is the work of the call that began the task.
    access_ = may_write_ && !FollowsUp(request) ? Access::kUndeclaredWrite : Access::kRead;
    return;
  }
  if (tools.last_whole()) shared_words_ = tools.last_whole()->shared_words();
  listed_ = tools.CurrentContract(request->tool);
  if (listed_ == nullptr) assumed_ = ReadContract(request->tool, {}, overrides).contract;
  may_write_ = !contract().only_reads;
  access_ = contract().access();
}

Safety::Repeat Safety::repeat() const {
  const auto freely_if = [](bool safe) { return safe ? Repeat::kFreely : Repeat::kNever; };
  const Method method = request_->method;
  if (IsListing(method)) return freely_if(!request_->body["cursor"].is_string());
  if (method != Method::kToolsCall)
    return freely_if(IsPlainRead(method) || IsSessionSetting(method));
  return Match(
      contract().recovery, [](Contract::AtMostOnce) { return Repeat::kNever; },
      [](Contract::Probed) { return Repeat::kNever; },
      [](Contract::Repeatable) { return Repeat::kFreely; },
      [](Contract::Idempotent) { return Repeat::kUnlessOverlapped; },
      [&](const Contract::Deduplicated& rule) {
        const JsonView key = request_.root().At(rule.key_pointer);
        return freely_if(key.is_string() || key.is_number());
      });
}

bool Safety::can_be_probed() const {
  return Is<Contract::Probed>(contract().recovery) && !request_->task;
}

Setup Safety::setup() const {
  return request_->method == Method::kToolsCall ? contract().SetupBy(request_, shared_words_)
                                                : Setup{};
}

bool Safety::can_finish_elsewhere() const {
  return !may_write() && contract().stateless() && !IsSessionSetting(request_->method) &&
         !IsContinuation(request_) && !setup().is_evident();
}

std::string Safety::Describe() const {
  if (request_->method == Method::kToolsCall) return understudy::Describe(contract());
  return repeat() == Repeat::kNever ? "at_most_once" : "replay_safe";
}

std::optional<std::string> JournalKey(const Frame& request, const Contract::Journaled& rule) {
  std::string key = rule.key;
  if (key.starts_with('/')) {
    const JsonView value = request.root().At(rule.key);
    const RequestId identity(value);
    if (!identity.valid() && !value.is_true() && !value.is_false()) return std::nullopt;
    key = identity.valid() ? identity.key() : std::string(value.text());
  }
  return Cat(Quote(request->tool), key);
}

bool IsChatter(const Frame& request) {
  return request->method == Method::kPing || request->method == Method::kDiscover ||
         request->method == Method::kToolsList;
}

}  // namespace understudy
