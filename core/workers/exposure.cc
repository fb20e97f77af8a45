#include "core/workers/exposure.h"

#include <algorithm>
#include <utility>

namespace understudy {
namespace {

constexpr size_t kMaxUnlisted = 64;
constexpr size_t kLongestName = 256;

}  // namespace

void Exposure::OnSent(const Frame& request, ByteCount offset, const Safety& safety,
                      const Listing& tools) {
  if (!first_write_at_ && safety.access() == Access::kUndeclaredWrite) first_write_at_ = offset;
  const Method method = request->method;
  tool_call_ = tool_call_ || method == Method::kToolsCall;
  only_opened_ = only_opened_ && (IsChatter(request) || IsListing(method) ||
                                  method == Method::kInitialize || method == Method::kListen);
  const bool may_yet_be_listed = request->method == Method::kToolsCall && !safety.listed() &&
                                 !safety.contract().declared && !tools.current();
  if (!may_yet_be_listed || unlisted_.size() == kMaxUnlisted ||
      request->tool.size() > kLongestName) {
    known_ = std::max(known_, safety.access());
    undeclared_call_ |= method == Method::kToolsCall && !safety.contract().declared;
    return;
  }
  unlisted_.insert(request->tool);
  // The call may run under the contract from before the change, or under the one after it.
  if (tools.last_whole()) OnOutdatedList(*tools.last_whole());
}

void Exposure::OnOutdatedList(const Catalog& tools) {
  for (const std::string& tool : unlisted_) {
    if (const Catalog::Entry* old = tools.Find(tool))
      known_ = std::max(known_, old->contract.access());
  }
}

void Exposure::OnListed(const Catalog& tools) {
  has_listed_write_ |= tools.has_undeclared_write();
  for (const std::string& tool : std::exchange(unlisted_, {})) {
    const Catalog::Entry* entry = tools.Find(tool);
    known_ = std::max(known_, entry ? entry->contract.access() : Access::kUndeclaredWrite);
    undeclared_call_ |= entry == nullptr || !entry->contract.declared;
  }
}

}  // namespace understudy
