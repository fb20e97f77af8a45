// The checker's own reading of tool contracts, independent of the core's.
#pragma once

#include <map>
#include <set>
#include <string>

#include "core/settings.h"
#include "core/wire/frame.h"

namespace understudy::laws {

// From the least permissive to the most.
enum class Repeatable { kNever, kUnlessOverlapped, kFreely };

// What one worker has ever declared. A catalog may change while a call runs, and either version may
// rightly judge it, so the most permissive declaration counts.
class Declarations {
 public:
  // Takes in the result of a tools/list.
  void Learn(JsonView listing);

  Repeatable Judge(const Frame& request, const ContractOverrides& overrides) const;

  bool TakesProbes(const Frame& request, const ContractOverrides& overrides) const;
  // Whether the request calls a listed tool that nothing ever declared safe.
  bool SurelyWrites(const Frame& request, const ContractOverrides& overrides) const;

  // Whether it calls a listed tool that was never marked read-only, nor had its state declared.
  bool IsUndeclaredWrite(const Frame& request, const ContractOverrides& overrides) const;
  bool HasUndeclaredWrite(const ContractOverrides& overrides) const;

 private:
  struct Tool {
    bool IsUndeclaredWrite(const std::string& name, const ContractOverrides& overrides) const;
    Repeatable repeatable = Repeatable::kNever;
    bool read_only = false;
    bool has_state = false;
    bool probed = false;
    std::set<std::string> deduplication_keys;
  };

  std::map<std::string, Tool> tools_;
  bool overflowed_ = false;  // Then a tool that is missing may have been declared safe.
};

}  // namespace understudy::laws
