// What we know of one worker's tools, or of its prompts, and when to ask it again.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/mcp/catalog.h"
#include "core/wire/frame.h"

namespace understudy {

class Listing {
 public:
  // Counts the changes that the worker has announced. A page is current only if no change was
  // announced after it was asked for.
  enum class Epoch : uint64_t {};

  // `method` is kToolsList or kPromptsList.
  explicit Listing(Method method) : method_(method) {}

  Method method() const { return method_; }
  Epoch epoch() const { return epoch_; }

  // If a page should be asked for now: its cursor as JSON, empty for the first page. The answer
  // must go to OnPage().
  std::optional<std::string> TakeNextPage();

  // Returns true if that ended the listing, well or badly.
  bool OnPage(const Frame& response, const ContractOverrides& overrides, Instant now);
  // The awaited page is overdue, so the listing ends badly. If the page comes before another
  // listing begins, this one goes on after all.
  void GiveUp(std::string why);

  // Learns from the answer to the client's own listing. Returns true if that was the whole list.
  bool ObserveClientListing(const Frame& request, const Frame& response, Epoch asked_at,
                            const ContractOverrides& overrides, Instant now);

  void OnChangeAnnounced(Instant now);

  // Some servers announce a change after every listing. So that we never list in a loop, only a
  // few listings may follow one another; each call of a tool earns one more. So does a pause in the
  // announcements, but ever more slowly if they only echo our listings.
  void AllowAnother();
  Deadline deadline() const;
  void OnTick(Instant now);

  // For a worker that has no way to announce a change: whether its list's ttlMs lasted until
  // `time`.
  bool WasFreshAt(Instant time) const { return fresh_until_ >= time; }
  // Lists again, trusting the last listing meanwhile.
  void Refresh() { refresh_wanted_ = !fetch_; }
  bool wants_refresh() const { return refresh_wanted_; }
  // A write may change the list, so one that was asked for before it says nothing of later calls.
  void OnWriteSent() {
    if (fetch_) fetch_->precedes_write = true;
  }
  bool awaits_outdated_list() const { return fetch_ && fetch_->precedes_write; }

  // A listing has ended, and no other is due.
  bool settled() const { return !fetch_ && (current() || allowance_ == 0); }

  // A listing has ended, and no change was announced since it began.
  bool current() const { return ended_at_ == epoch_; }

  bool awaits_page() const { return fetch_ || given_up_; }
  // The last listing, current or not; null if it failed.
  const SharedCatalog& catalog() const { return catalog_; }

  // The last listing that did not fail.
  const SharedCatalog& last_whole() const { return last_whole_; }

  // Why the last listing failed, if it did.
  const std::optional<std::string>& failure() const { return failure_; }

  // Null for a tool that has not been listed since the last announced change.
  const Contract* CurrentContract(const std::string& tool) const;

  void Carry(auto& field) {
    field("epoch", epoch_);
    field("ended_at", ended_at_);
    field("allowance", allowance_);
    field("retries", retries_);
    field("retry_at", retry_at_);
    field("answered_at", answered_at_);
    field("fresh_until", fresh_until_);
    field("refresh_wanted", refresh_wanted_);
    field("catalog", catalog_);
    field("last_whole", last_whole_);
    field("failure", failure_);
    field("observed", observed_);
  }
  bool operator==(const Listing&) const = default;

 private:
  static constexpr int kMaxAllowance = 4;

  struct Fetch {
    Epoch began_at;
    Catalog so_far;
    size_t pages = 0;
    ByteCount bytes;
    std::optional<std::string> cursor_to_ask;  // Empty while a page is awaited.
    std::set<size_t> seen;                     // Hashes of its cursors and pages.
    bool refreshes = false;
    bool precedes_write = false;
    bool operator==(const Fetch&) const = default;
  };

  JsonView EntriesOf(const Frame& response) const;
  void End(Epoch began_at, SharedCatalog catalog, std::optional<std::string> failure);
  void Fail(const Fetch& fetch, std::string why);
  void NoteLifetime(const Frame& response, Instant now);

  Method method_;
  Epoch epoch_{};
  std::optional<Epoch> ended_at_;
  int allowance_ = kMaxAllowance;
  int retries_ = 0;
  Deadline retry_at_;
  Instant answered_at_{};
  Instant fresh_until_{};
  bool refresh_wanted_ = false;
  std::optional<Fetch> fetch_;
  std::optional<Fetch> given_up_;
  SharedCatalog catalog_;
  SharedCatalog last_whole_;
  std::optional<std::string> failure_;
  std::map<std::string, SharedCatalog> observed_;  // Each tool's single page, in this epoch.
};

// What in this page of tools/list breaks the schema, so that a client which checks it drops them
// all.
std::optional<std::string> WhyStrictClientsRefuse(JsonView page);

}  // namespace understudy
