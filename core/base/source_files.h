// Tells code from data by a file's name.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "core/base/words.h"

namespace understudy {

// Such as ".py"; empty if the file is not written in a programming language.
inline std::string_view SourceEnding(std::string_view path) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {".py",    ".js", ".mjs", ".cjs", ".jsx", ".ts",   ".mts", ".cts",
       ".tsx",   ".go", ".rs",  ".rb",  ".php", ".java", ".kt",  ".cs",
       ".swift", ".c",  ".cc",  ".cpp", ".h",   ".lua",  ".ex",  ".sh"});
  const std::string_view ending = path.substr(std::min(path.rfind('.'), path.size()));
  return IsAmong(ending, kEndings) ? ending : "";
}

}  // namespace understudy
