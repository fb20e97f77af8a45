// One version of the simulated server's code, and the tools that it offers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace understudy::sim {

enum class Flaw {
  kNone,
  kBuildFails,
  kReleaseRefused,
  kOtherServer,
  kCannotExecute,
  kExitsAtStart,
  kNeverStarts,
  kOtherVersion,
  kBrokenContract,
  kCannotList,
  kRefusesJournal,
  kRefusesCheckpoint,
  kCrashesOnCalls,
};

struct Generation {
  uint64_t catalog = 0;  // Odd and even catalogs differ in their tools and contracts.
  Flaw flaw = Flaw::kNone;
};

// The tools of a listing, as JSON. Between them they have every kind of contract.
std::vector<std::string> DeclareTools(const Generation& generation, bool with_states);

}  // namespace understudy::sim
