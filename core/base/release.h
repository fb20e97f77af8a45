// A published generation of a server, as its manifest describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace understudy {

// The versions of its stored data that a release understands.
struct Epochs {
  std::vector<uint64_t> readable;
  uint64_t writable = 0;

  bool operator==(const Epochs&) const = default;
};

struct Release {
  std::string generation;
  std::string server;
  std::string executable;
  std::string binary_sha256;
  std::vector<std::string> arguments;
  std::optional<Epochs> epochs;  // Empty for a stateless release.
  std::string provenance;        // Only ever shown.
  // The generation that it was published over, if that is known.
  std::string predecessor = {};

  bool operator==(const Release&) const = default;
};

// As much of a generation's name as people are shown.
inline std::string ShortGeneration(const std::string& name) { return name.substr(0, 12); }

// Why `next` may not take over from `active`; empty if it may.
std::optional<std::string> WhyCannotFollow(const Release& active, const Release& next);

}  // namespace understudy
