// Our own variables, and the arrays by which a new program gets its words and variables.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace understudy {

// One that is set to nothing counts as not set.
inline std::string OwnVariable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// As NAME=VALUE. Those of `first` come before ours.
inline std::vector<std::string> OwnEnvironment(std::vector<std::string> first = {}) {
  for (char** variable = environ; *variable != nullptr; ++variable) first.emplace_back(*variable);
  return first;
}

// It points into `strings`, and ends with a null.
inline std::vector<char*> ArrayForExec(const std::vector<std::string>& strings) {
  std::vector<char*> array(strings.size() + 1);
  for (size_t at = 0; at < strings.size(); ++at) array[at] = const_cast<char*>(strings[at].c_str());
  return array;
}

}  // namespace understudy
