// Users' regular expressions, in RE2's syntax. A search takes time in proportion to its text.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}  // namespace re2

namespace understudy {

class Patterns {
 public:
  // Returns what is wrong with `pattern`, if it could not be added.
  std::optional<std::string> Add(const std::string& pattern);

  bool empty() const { return compiled_.empty(); }
  bool FoundIn(std::string_view text) const;
  std::vector<std::string> Spellings() const;

 private:
  std::vector<std::shared_ptr<const re2::RE2>> compiled_;
};

}  // namespace understudy
