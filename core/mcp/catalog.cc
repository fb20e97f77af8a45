#include "core/mcp/catalog.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/text.h"

namespace understudy {

void Catalog::AddPage(JsonView page, const ContractOverrides& overrides, bool may_repeat) {
  for (const JsonView definition : page.Elements()) {
    std::string name = definition["name"].String();
    const auto [place, is_new] = index_.emplace(name, entries_.size());
    if (!is_new && may_repeat) continue;
    const SharedText& copy = listed_.emplace_back(std::string(definition.text()));
    if (!is_new) {
      faults_.insert(Cat("the name '", Abridge(name, 100), "' is listed twice"));
      Contract& contract = entries_[place->second].contract;
      const bool leaves_state =
          !contract.stateless() || !ReadContract(name, definition, overrides).contract.stateless();
      contract = ReadContract(name, {}, overrides).contract;
      if (leaves_state && contract.stateless()) contract.state = Contract::Pinning{};
      has_undeclared_write_ |= contract.access() == Access::kUndeclaredWrite;
      continue;
    }
    const std::vector<std::string> words = WordsOf(name);
    if (entries_.empty()) shared_words_ = words;
    shared_words_.erase(std::ranges::mismatch(shared_words_, words).in1, shared_words_.end());
    DeclaredContract declared = ReadContract(name, definition, overrides);
    if (declared.fault) faults_.insert(*declared.fault);
    has_undeclared_write_ |= declared.contract.access() == Access::kUndeclaredWrite;

    Splice splice(copy);
    HideEffect(JsonView(copy.view()), splice);
    entries_.push_back({std::move(name), splice.Apply(), std::move(declared.contract)});
  }
}

const Catalog::Entry* Catalog::Find(const std::string& name) const {
  const auto place = index_.find(name);
  return place == index_.end() ? nullptr : &entries_[place->second];
}

std::vector<std::string> Catalog::Names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const Entry& entry : entries_) names.push_back(entry.name);
  return names;
}

std::vector<std::string> Catalog::Definitions() const {
  std::vector<std::string> definitions;
  definitions.reserve(entries_.size());
  for (const Entry& entry : entries_) definitions.emplace_back(entry.definition.view());
  return definitions;
}

std::string Catalog::AsListed() const {
  std::vector<std::string> definitions;
  definitions.reserve(listed_.size());
  for (const SharedText& definition : listed_) definitions.emplace_back(definition.view());
  return JsonArray(definitions);
}

Catalog::Difference Catalog::Since(const Catalog& earlier) const {
  Difference difference;
  for (const Entry& entry : entries_) {
    const Entry* old = earlier.Find(entry.name);
    if (old == nullptr) {
      difference.added.push_back(entry.name);
    } else if (old->definition != entry.definition &&
               Canonical(old->definition.view()) != Canonical(entry.definition.view())) {
      difference.changed.push_back(entry.name);
    }
  }
  for (const Entry& old : earlier.entries_) {
    if (Find(old.name) == nullptr) difference.removed.push_back(old.name);
  }
  return difference;
}

Catalog::Difference Compare(const SharedCatalog& earlier, const SharedCatalog& later) {
  const Catalog none;
  return (later ? *later : none).Since(earlier ? *earlier : none);
}

void HideEffect(JsonView definition, Splice& splice) {
  const JsonView meta = definition["_meta"];
  if (!meta[kEffectKey]) return;
  if (meta.Members().size() == 1) {
    splice.Remove(definition, "_meta");
  } else {
    splice.Remove(meta, kEffectKey);
  }
}

bool KeepsSessionState(const Catalog& tools, const Settings& settings) {
  return std::ranges::any_of(tools.entries(), [&](const Catalog::Entry& tool) {
    return !tool.contract.stateless() ||
           !WhenItSetsContext(tool.contract, JsonView(tool.definition.view()), settings).empty();
  });
}

bool CanBeShared(const Catalog& tools, const Settings& settings) {
  return !KeepsSessionState(tools, settings) &&
         (settings.stateless ||
          std::ranges::all_of(tools.entries(), [&](const Catalog::Entry& tool) {
            return tool.contract.IsExcused(tools.shared_words());
          }));
}

}  // namespace understudy
