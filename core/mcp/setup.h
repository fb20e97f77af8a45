// Recognises the calls that set a session up, in a server that declares nothing: choosing a
// database, logging in, opening a page. Database proxies do the same for SQL.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/wire/frame.h"

namespace understudy {

// One thing that a call sets. A later call that sets an equal one replaces it.
struct Setting {
  std::string tool;
  std::string what;  // Such as "USE" or "SET search_path"; empty if the tool sets one thing only.

  auto operator<=>(const Setting&) const = default;
};

struct Setup {
  bool empty() const { return settings.empty() && !ends_transaction; }

  std::vector<Setting> settings;
  size_t leading = 0;  // How many of those are made before the call does anything else.
  bool ends_transaction = false;
};

inline constexpr std::string_view kBegin = "BEGIN";

// What a tool's name says of it.
struct ToolName {
  enum class Sets { kNothing, kOneThing, kItsArguments };

  static ToolName Read(std::string_view name);

  bool TakesSqlIn(std::string_view argument) const;

  Sets sets = Sets::kNothing;
  bool runs_sql = false;
};

// `call` is a tools/call of a tool that is called `name`.
Setup SetupOf(const Frame& call, ToolName name);

// The same for SQL text. The settings name no tool.
Setup SetupOfSql(std::string_view sql);

}  // namespace understudy
