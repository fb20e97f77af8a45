#include "core/base/patterns.h"

#include <re2/re2.h>

#include <algorithm>

namespace understudy {

std::optional<std::string> Patterns::Add(const std::string& pattern) {
  auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!compiled->ok()) return compiled->error();
  if (RE2::PartialMatch("", *compiled)) return "it matches even an empty line";
  compiled_.push_back(std::move(compiled));
  return std::nullopt;
}

bool Patterns::FoundIn(std::string_view text) const {
  return std::ranges::any_of(compiled_, [&](const auto& pattern) {
    return RE2::PartialMatch({text.data(), text.size()}, *pattern);
  });
}

std::vector<std::string> Patterns::Spellings() const {
  std::vector<std::string> spellings;
  spellings.reserve(compiled_.size());
  for (const auto& pattern : compiled_) spellings.push_back(pattern->pattern());
  return spellings;
}

}  // namespace understudy
