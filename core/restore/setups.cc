#include "core/restore/setups.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "core/base/text.h"
#include "core/json/text.h"

namespace understudy {
namespace {

using Sign = Setup::Sign;

constexpr size_t kLongestShown = 160;
constexpr size_t kLongestToolShown = 200;
// Longer arguments must be repeated byte for byte, so that no call pays for sorting them.
constexpr size_t kLongestCanonical = 4096;

}  // namespace

Gist Gist::Of(const Frame& request) {
  const bool calls_tool = request->method == Method::kToolsCall;
  const JsonView given = request->body[calls_tool ? "arguments" : "uri"];
  const std::string_view text = given && !given.is_null() ? given.text() : "{}";
  const std::string canonical = text.size() <= kLongestCanonical ? Canonical(text) : "";
  const std::string_view arguments = canonical.empty() ? text : canonical;
  return {
      Abridge(calls_tool ? request->tool : request.root()["method"].String(), kLongestToolShown),
      Abridge(arguments, kLongestShown), std::hash<std::string_view>()(arguments)};
}

void Setups::Record(const Frame& call, const Setup& setup, bool writes) {
  if (setup.ends_transaction && in_transaction_) {
    EndTransaction();
    if (setup.sign != Sign::kNamed && !setup.begins_transaction) return;
  }
  in_transaction_ |= setup.begins_transaction;
  const bool in_transaction = in_transaction_ && (writes || setup.begins_transaction);
  if (setup.sign == Sign::kExcused && !in_transaction) return;

  Entry entry{Gist::Of(call), setup.sign, in_transaction};
  // Two like statements of a transaction are two changes.
  const auto earlier = std::ranges::find(entries_, entry.call, &Entry::call);
  if (earlier != entries_.end() && !earlier->in_transaction) {
    reordered_ |= std::next(earlier) != entries_.end();
    entries_.erase(earlier);
  }
  if (entries_.size() == kMostCalls) MakeRoom();
  entries_.push_back(std::move(entry));
}

void Setups::OnAnswered(const Frame& call, const Setup& setup, bool writes, bool failed) {
  if (!failed || (!setup.is_evident() && setup.sign == Sign::kUnexcused))
    Record(call, setup, writes && !failed);
}

// What it did is saved or undone, and must not be repeated.
void Setups::EndTransaction() {
  in_transaction_ = false;
  std::erase_if(entries_, [&](const Entry& entry) {
    const bool goes = entry.in_transaction && entry.sign != Sign::kNamed;
    if (goes) dropped_ = std::max(dropped_, entry.sign);
    return goes;
  });
  for (Entry& entry : entries_) entry.in_transaction = false;
}

// The oldest call of the busiest tool goes, since a tool that is called once is likelier to be the
// setup. A transaction keeps its beginning.
void Setups::MakeRoom() {
  const auto beginning = std::ranges::find_if(entries_, &Entry::in_transaction);
  const auto least = std::ranges::min_element(entries_, {}, [&](const Entry& entry) {
    const auto is_alike = [&](const Entry& other) { return other.call.tool == entry.call.tool; };
    return std::tuple(&entry == std::to_address(beginning),
                      -std::ranges::count_if(entries_, is_alike), entry.sign);
  });
  dropped_ = std::max(dropped_, least->in_transaction ? Sign::kNamed : least->sign);
  entries_.erase(least);
}

LostSetups Setups::Lose(const std::function<bool(const std::string&, bool)>& counts) {
  const Setups held = std::exchange(*this, {});
  LostSetups lost{.by_name = held.restart_asked_};
  for (const Entry& entry : held.entries_) {
    const bool named = entry.sign == Sign::kNamed || entry.in_transaction;
    if ((held.restart_asked_ && !named) || !counts(entry.call.tool, named)) continue;
    // Of such a tool only the last call counts, and any call will do in its place.
    const bool replaces =
        held.restart_asked_ && ToolName::Read(entry.call.tool).sets == ToolName::Sets::kOneThing;
    if (replaces)
      std::erase_if(lost.calls, [&](const Gist& each) { return each.tool == entry.call.tool; });
    lost.by_name &= replaces;
    lost.calls.push_back(entry.call);
    lost.named |= named;
    lost.had_transaction |= entry.in_transaction;
  }
  lost.incomplete = held.restart_asked_ ? held.dropped_ == Sign::kNamed && !lost.by_name
                                        : held.dropped_ != Sign::kExcused;
  lost.exact = !lost.incomplete && (lost.by_name || !held.reordered_);
  return lost;
}

}  // namespace understudy
