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

  void Carry(auto& field) {
    field("readable", readable);
    field("writable", writable);
  }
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
  std::string label = {};  // What its publisher calls it.
  // Of the folder that is frozen with it, if one is. Its executable then only runs its arguments.
  std::string tree_sha256 = {};

  bool operator==(const Release&) const = default;

  void Carry(auto& field) {
    field("generation", generation);
    field("server", server);
    field("executable", executable);
    field("binary_sha256", binary_sha256);
    field("arguments", arguments);
    field("epochs", epochs);
    field("provenance", provenance);
    field("predecessor", predecessor);
    field("label", label);
    field("tree_sha256", tree_sha256);
  }
};

// As much of a generation's name as people are shown.
inline std::string ShortGeneration(const std::string& name) { return name.substr(0, 12); }

// Why `next` may not take over from `active`; empty if it may.
std::optional<std::string> WhyCannotFollow(const Release& active, const Release& next);

}  // namespace understudy
