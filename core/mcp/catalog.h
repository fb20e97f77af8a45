// A server's tools or prompts, over all the pages of a listing.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/json/splice.h"
#include "core/mcp/contract.h"
#include "core/settings.h"

namespace understudy {

class Catalog {
 public:
  struct Entry {
    std::string name;
    SharedText definition;  // As the client sees it.
    Contract contract;
  };

  struct Difference {
    std::vector<std::string> added;
    std::vector<std::string> changed;
    std::vector<std::string> removed;

    bool empty() const { return added.empty() && changed.empty() && removed.empty(); }
  };

  // Adds the definitions in the array `page`.
  // Where the page `may_repeat` an earlier one, a known name is skipped, and is no fault.
  void AddPage(JsonView page, const ContractOverrides& overrides, bool may_repeat = false);

  const Entry* Find(const std::string& name) const;

  // In the server's order.
  const std::vector<Entry>& entries() const { return entries_; }

  std::vector<std::string> Names() const;
  std::vector<std::string> Definitions() const;
  // One page that gives this catalog again.
  std::string AsListed() const;

  // Malformed contracts and repeated names.
  const std::set<std::string>& faults() const { return faults_; }
  bool has_undeclared_write() const { return has_undeclared_write_; }
  // How many words begin every name, as git does git_add and git_log.
  size_t shared_words() const { return entries_.size() < 2 ? 0 : shared_words_.size(); }

  // What a client would see as changed, whatever the order, paging or spacing.
  Difference Since(const Catalog& earlier) const;
  bool operator==(const Catalog& other) const { return listed_ == other.listed_; }

 private:
  std::vector<Entry> entries_;
  std::vector<SharedText> listed_;  // With their effects, and with repeated names.
  std::unordered_map<std::string, size_t> index_;
  std::set<std::string> faults_;
  bool has_undeclared_write_ = false;
  std::vector<std::string> shared_words_;
};

// Null where no listing has succeeded.
using SharedCatalog = std::shared_ptr<const Catalog>;

// A missing catalog counts as an empty one.
Catalog::Difference Compare(const SharedCatalog& earlier, const SharedCatalog& later);

// Whether any of these tools leaves something that belongs to one session.
bool KeepsSessionState(const Catalog& tools, const Settings& settings);
// Whether none could, for all that we know.
bool CanBeShared(const Catalog& tools, const Settings& settings);

// Removes a tool's private effect declaration, and its _meta if nothing else is in it.
void HideEffect(JsonView definition, Splice& splice);

}  // namespace understudy
