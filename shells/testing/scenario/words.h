// Reads a line of a scenario word by word. A space inside a JSON string does not end a word.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace understudy::scenario {

class Words {
 public:
  // `line` outlives this.
  explicit Words(std::string_view line) : rest_(line) {}

  bool empty() const { return rest_.empty(); }

  // Empty at the end of the line.
  std::string Take();

  // Takes the next words only if they are exactly `phrase`.
  bool Take(std::string_view phrase);

  // Splits the next word at its first `=`.
  std::pair<std::string, std::string> TakeAssignment();

  std::string TakeRest() { return std::string(std::exchange(rest_, {})); }

 private:
  void Skip(size_t length);

  std::string_view rest_;
};

// Zero unless `text` starts with a number.
int ToNumber(std::string_view text);

}  // namespace understudy::scenario
