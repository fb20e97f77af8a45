// Keeps Python from running the bytecode of an earlier save.
//
// It takes a cached file for current if the source's size and time, in whole seconds, are as they
// were. Two quick saves can agree in both.

#pragma once

#include <set>
#include <string>

namespace understudy {

class StaleBytecode {
 public:
  void OnSaved(const std::string& path);

  // Call before a worker starts: until then, an older one may still be compiling an earlier save.
  void Remove();

 private:
  std::set<std::string> sources_;
};

}  // namespace understudy
