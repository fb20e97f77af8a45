// Masks secrets in what a server or a build prints, before it is quoted or stored.
//
// The core sees only masked output. So nothing that it composes can leak, and a trace replays
// without the environment.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy {

inline constexpr std::string_view kMask = "[masked]";

class Secrets {
 public:
  // Knows no values, and so goes by looks alone.
  Secrets() = default;
  // Also knows, wherever they turn up, the secrets among these words and NAME=VALUE variables.
  Secrets(const std::vector<std::string>& command, const std::vector<std::string>& environment);

  void LearnFrom(const std::vector<std::string>& command);
  void Learn(std::string_view secret);

  std::string Mask(std::string_view text) const;
  // Touches only the values that are strings, so it stays JSON.
  enum class Strings { kAll, kWithAKnownValue };
  std::string MaskJson(std::string_view json, Strings which = Strings::kAll) const;
  // Whether `text` holds one of the known values.
  bool IsKnownIn(std::string_view text) const;

 private:
  std::vector<std::string> known_;
};

}  // namespace understudy
