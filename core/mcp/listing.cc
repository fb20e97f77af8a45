#include "core/mcp/listing.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/ids.h"
#include "core/base/text.h"
#include "core/json/text.h"
#include "core/mcp/snapshot.h"

namespace understudy {
namespace {

constexpr size_t kMaxPages = 10'000;
constexpr ByteCount kMaxListing = Mebibytes(64);
constexpr size_t kMaxObserved = 100'000;
constexpr Duration kEchoTime = 1s;
constexpr auto kPausesBeforeRetry = std::to_array<Duration>({250ms, 1s, 4s, 16s});
constexpr Duration kLongestFreshness = 365 * 24h;

}  // namespace

std::optional<std::string> Listing::TakeNextPage() {
  if (fetch_) return std::exchange(fetch_->cursor_to_ask, std::nullopt);
  const bool refreshes = settled();
  if (!std::exchange(refresh_wanted_, false) && refreshes) return std::nullopt;
  if (!refreshes) --allowance_;
  given_up_.reset();
  fetch_.emplace(Fetch{}).began_at = epoch_;
  fetch_->refreshes = refreshes && current();
  return std::string();
}

bool Listing::OnPage(const Frame& response, const ContractOverrides& overrides, Instant now) {
  answered_at_ = now;
  if (!fetch_) fetch_ = std::exchange(given_up_, std::nullopt);
  if (!fetch_) return false;
  Fetch fetch = *std::exchange(fetch_, std::nullopt);
  const JsonView entries = EntriesOf(response);
  const JsonView cursor = response->body["nextCursor"];
  fetch.bytes += response.size();
  if (!entries.is_array()) {
    const JsonView code = response->body["code"];
    Fail(fetch, Cat("it answered ", NameOf(method_), " with ",
                    code.is_number() ? Cat("error ", Abridge(code.text(), 20)) : "no list"));
    return true;
  }
  // Some servers ignore the cursor, or never advance it.
  const auto repeats = [&](JsonView part) {
    return !fetch.seen.insert(std::hash<std::string_view>()(part.text())).second;
  };
  const bool goes_round =
      (repeats(entries) && !entries.Elements().empty()) || (cursor.is_string() && repeats(cursor));
  fetch.so_far.AddPage(entries, overrides, /*may_repeat=*/goes_round);
  if (!cursor.is_string() || goes_round) {
    NoteLifetime(response, now);
    End(fetch.began_at, std::make_shared<const Catalog>(std::move(fetch.so_far)), std::nullopt);
    return true;
  }
  if (++fetch.pages == kMaxPages || fetch.bytes > kMaxListing) {
    Fail(fetch,
         Cat("its ", NameOf(method_), " runs past ", kMaxPages, " pages or ", Spell(kMaxListing)));
    return true;
  }
  fetch.cursor_to_ask = cursor.text();
  fetch_ = std::move(fetch);
  return false;
}

void Listing::GiveUp(std::string why) {
  if (!fetch_) return;
  given_up_ = std::exchange(fetch_, std::nullopt);
  Fail(*given_up_, std::move(why));
}

bool Listing::ObserveClientListing(const Frame& request, const Frame& response, Epoch asked_at,
                                   const ContractOverrides& overrides, Instant now) {
  const JsonView entries = EntriesOf(response);
  answered_at_ = now;
  if (asked_at != epoch_ || !entries.is_array()) return false;
  Catalog page;
  page.AddPage(entries, overrides);
  if (!request->body["cursor"].is_string() && !response->body["nextCursor"].is_string()) {
    NoteLifetime(response, now);
    End(epoch_, std::make_shared<const Catalog>(std::move(page)), std::nullopt);
    return true;
  }
  const auto kept = std::make_shared<const Catalog>(std::move(page));
  for (const Catalog::Entry& entry : kept->entries()) {
    if (observed_.size() < kMaxObserved) observed_[entry.name] = kept;
  }
  return false;
}

void Listing::OnChangeAnnounced(Instant now) {
  Increment(epoch_);
  observed_.clear();
  if (!fetch_ && now >= answered_at_ + kEchoTime) retries_ = 0;
  retry_at_ = retries_ < std::ssize(kPausesBeforeRetry)
                  ? Deadline(now + kPausesBeforeRetry[retries_])
                  : std::nullopt;
}

Deadline Listing::deadline() const { return settled() && !current() ? retry_at_ : std::nullopt; }

void Listing::OnTick(Instant now) {
  if (!IsDue(deadline(), now)) return;
  retry_at_.reset();
  ++retries_;
  AllowAnother();
}

void Listing::AllowAnother() { allowance_ = std::min(allowance_ + 1, kMaxAllowance); }

const Contract* Listing::CurrentContract(const std::string& tool) const {
  // The whole listing comes first, because only it can show that a name is repeated.
  if (const Catalog::Entry* entry = current() && catalog_ ? catalog_->Find(tool) : nullptr) {
    return &entry->contract;
  }
  const auto observed = observed_.find(tool);
  return observed == observed_.end() ? nullptr : &observed->second->Find(tool)->contract;
}

JsonView Listing::EntriesOf(const Frame& response) const {
  if (response->kind != FrameKind::kResult) return {};
  return response->body[EntriesMember(method_)];
}

void Listing::End(Epoch began_at, SharedCatalog catalog, std::optional<std::string> failure) {
  if (ended_at_ > began_at) return;  // The client's listing has overtaken ours.

  ended_at_ = began_at;
  if (catalog) last_whole_ = catalog;
  catalog_ = std::move(catalog);
  failure_ = std::move(failure);
}

void Listing::Fail(const Fetch& fetch, std::string why) {
  if (!fetch.refreshes) End(fetch.began_at, nullptr, std::move(why));
}

void Listing::NoteLifetime(const Frame& response, Instant now) {
  const std::chrono::duration<double, std::milli> stated(
      std::max(response->body["ttlMs"].Number().value_or(0), 0.0));
  fresh_until_ =
      now + (stated < kLongestFreshness ? std::chrono::floor<Duration>(stated) : kLongestFreshness);
}

std::optional<std::string> WhyStrictClientsRefuse(JsonView page) {
  if (const JsonView cursor = page["nextCursor"]; cursor && !cursor.is_string())
    return Cat(R"("nextCursor": )", Abridge(cursor.text(), 20));
  for (const JsonView tool : page["tools"].Elements()) {
    if (!tool["name"].is_string()) return "a tool with no name";
    const std::string label = Cat("a tool, ", Abridge(tool["name"].String(), 100), ", ");
    if (!tool["inputSchema"]["type"].Spells("object"))
      return label + R"(with no inputSchema of "type": "object")";
    for (const std::string_view key :
         {"title", "description", "outputSchema", "annotations", "_meta"}) {
      if (tool[key].is_null()) return Cat(label, "with ", Quote(key), ": null");
    }
    for (const std::string_view key : {"properties", "required"}) {
      if (tool["inputSchema"][key].is_null())
        return Cat(label, "whose inputSchema has ", Quote(key), ": null");
    }
  }
  return std::nullopt;
}

}  // namespace understudy
