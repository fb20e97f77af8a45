// Performs a file of scenarios.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy::scenario {

struct Performance {
  // The file as it would read if it expected what the core did.
  std::string text;

  // Lines that could not be played and laws that were broken, each led by its line number.
  std::vector<std::string> problems;
};

Performance Perform(std::string_view script);

}  // namespace understudy::scenario
