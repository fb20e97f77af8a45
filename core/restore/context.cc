#include "core/restore/context.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy {
namespace {

constexpr size_t kMaxSettings = 64;

// Past the limit, one setting that no call can make stands for all the rest.
void Add(const Setting& setting, std::set<Setting>& settings) {
  const bool fits = settings.size() < kMaxSettings || settings.contains(setting);
  settings.insert(fits ? setting : Setting{});
}

// A statement's subject is part of an argument, and so must stay out of the log.
std::string Describe(const Setting& setting) {
  if (setting.tool.empty()) return "others";
  if (setting.what.empty() || !IsUpper(setting.what[0])) return setting.tool;
  return Cat(setting.tool, " (", setting.what.substr(0, setting.what.find(' ')), ")");
}

}  // namespace

void Context::OnSet(const Setup& setup) {
  if (setup.ends_transaction)
    std::erase_if(held_, [](const Setting& setting) { return setting.what == kBegin; });
  for (const Setting& setting : setup.settings) Add(setting, held_);
}

void Context::OnSetInVain(const Setup& setup) {
  for (const Setting& setting : setup.settings) Add(setting, lost_);
  if (!setup.settings.empty()) remedy_.reset();
}

void Context::OnSucceeded(Arrival call) {
  if (remedy_ && remedy_->arrival == call) ForgetLoss();
}

bool Context::OnWorkerReplaced(const std::function<bool(const std::string&)>& is_declared) {
  std::erase_if(held_, [&](const Setting& setting) { return is_declared(setting.tool); });
  const bool held_any = !held_.empty();
  for (const Setting& setting : std::exchange(held_, {})) Add(setting, lost_);
  remedy_.reset();
  return held_any;
}

bool Context::TrySetAgain(const Setup& setup, Remedy call) {
  const auto first = setup.settings.begin();
  const std::set<Setting> leading(first, first + static_cast<ptrdiff_t>(setup.leading));
  if (!std::ranges::includes(leading, lost_)) return false;
  remedy_ = std::move(call);
  return true;
}

std::string Context::DescribeLoss() const {
  std::set<std::string> names;
  for (const Setting& setting : lost_) names.insert(Describe(setting));
  std::string text;
  for (const std::string& name : names) text += Cat(text.empty() ? "" : ", ", name);
  return text;
}

void Context::ForgetLoss() {
  lost_.clear();
  remedy_.reset();
}

}  // namespace understudy
