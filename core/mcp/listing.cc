#include "core/mcp/listing.h"

#include <algorithm>
#include <utility>

#include "core/base/ids.h"
#include "core/base/text.h"
#include "core/mcp/snapshot.h"

namespace understudy {
namespace {

constexpr size_t kMaxPages = 10'000;
constexpr ByteCount kMaxListing = Mebibytes(64);
constexpr size_t kMaxObserved = 100'000;

}  // namespace

std::optional<std::string> Listing::TakeNextPage() {
  if (fetch_) return std::exchange(fetch_->cursor_to_ask, std::nullopt);
  if (settled()) return std::nullopt;
  --allowance_;
  given_up_.reset();
  fetch_.emplace(Fetch{}).began_at = epoch_;
  return std::string();
}

bool Listing::OnPage(const Frame& response, const ContractOverrides& overrides) {
  if (!fetch_) fetch_ = std::exchange(given_up_, std::nullopt);
  if (!fetch_) return false;
  Fetch fetch = *std::exchange(fetch_, std::nullopt);
  const JsonView entries = EntriesOf(response);
  const JsonView cursor = response->body["nextCursor"];
  fetch.bytes += response.size();
  if (!entries.is_array()) {
    const JsonView code = response->body["code"];
    End(fetch.began_at, nullptr,
        Cat("it answered ", NameOf(method_), " with ",
            code.is_number() ? Cat("error ", Abridge(code.text(), 20)) : "no list"));
    return true;
  }
  fetch.so_far.AddPage(entries, overrides);
  if (!cursor.is_string()) {
    End(fetch.began_at, std::make_shared<const Catalog>(std::move(fetch.so_far)), std::nullopt);
    return true;
  }
  if (++fetch.pages == kMaxPages || fetch.bytes > kMaxListing) {
    End(fetch.began_at, nullptr,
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
  End(given_up_->began_at, nullptr, std::move(why));
}

bool Listing::ObserveClientListing(const Frame& request, const Frame& response, Epoch asked_at,
                                   const ContractOverrides& overrides) {
  const JsonView entries = EntriesOf(response);
  if (asked_at != epoch_ || !entries.is_array()) return false;
  Catalog page;
  page.AddPage(entries, overrides);
  if (!request->body["cursor"].is_string() && !response->body["nextCursor"].is_string()) {
    End(epoch_, std::make_shared<const Catalog>(std::move(page)), std::nullopt);
    return true;
  }
  for (const Catalog::Entry& entry : page.entries()) {
    if (observed_.size() < kMaxObserved) observed_[entry.name] = entry.contract;
  }
  return false;
}

void Listing::OnChangeAnnounced() {
  Increment(epoch_);
  observed_.clear();
}

void Listing::AllowAnother() { allowance_ = std::min(allowance_ + 1, kMaxAllowance); }

const Contract* Listing::CurrentContract(const std::string& tool) const {
  // The whole listing comes first, because only it can show that a name is repeated.
  if (const Catalog::Entry* entry = current() && catalog_ ? catalog_->Find(tool) : nullptr) {
    return &entry->contract;
  }
  const auto observed = observed_.find(tool);
  return observed == observed_.end() ? nullptr : &observed->second;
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

}  // namespace understudy
