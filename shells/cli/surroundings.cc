#include "shells/cli/surroundings.h"

#include <unistd.h>

#include <cstdlib>

#include "shells/platform/environment.h"
#include "shells/platform/linux.h"

namespace understudy {

Variables OwnVariables() {
  Variables variables;
  for (const std::string& variable : OwnEnvironment()) {
    const size_t equals = variable.find('=');
    variables.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  return variables;
}

bool Surroundings::Become(const std::string& folder, const Variables& variables) {
  ClearEnvironment();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), /*replace=*/1);
  return chdir(folder.c_str()) == 0;
}

}  // namespace understudy
