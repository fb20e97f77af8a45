// What a tool promises: whether its call may be repeated, and what session state it leaves.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/json/view.h"
#include "core/mcp/setup.h"
#include "core/settings.h"

namespace understudy {

inline constexpr std::string_view kEffectKey = "io.libmcp/effect";

// What a call does to the data that a server keeps, from the least worrying to the most.
enum class Access { kRead, kDeclaredWrite, kUndeclaredWrite };

struct Contract {
  struct AtMostOnce {};
  struct Repeatable {};
  // Repeatable unless another write ran beside it, which a repeat could undo.
  struct Idempotent {};
  struct Deduplicated {
    std::string key_pointer;
  };

  // Repeatable only if a successor says that it has not run.
  struct Probed {};
  struct Stateless {};
  struct Journaled {
    std::string key;  // A JSON Pointer into the request if it starts with '/'; else a constant.
  };
  struct Checkpointed {};
  struct Pinning {};

  std::variant<AtMostOnce, Repeatable, Idempotent, Deduplicated, Probed> recovery;
  std::variant<Stateless, Journaled, Checkpointed, Pinning> state;
  bool only_reads = false;
  // The `state` of an effect declaration, or --journal, has said what the tool leaves in the
  // server's memory.
  bool declared = false;
  bool no_setup = false;  // --no-setup names it.
  // It has readOnlyHint, or declares its recovery.
  bool vouched_for = false;
  ToolName name;

  // Who gave the recovery half: an option, a member of the tool's definition, or nobody.
  std::string_view source;

  bool stateless() const { return std::holds_alternative<Stateless>(state); }
  bool comes_from_an_option() const { return source.starts_with("--"); }
  Access access() const {
    if (only_reads) return Access::kRead;
    return declared ? Access::kDeclaredWrite : Access::kUndeclaredWrite;
  }
  // Whether only a guess can tell if its calls set the session up.
  bool state_is_unknown() const { return !declared && !no_setup && stateless(); }
  Setup SetupBy(const Frame& call, size_t shared_words) const;
  // Whether they count as no setup, unless their SQL says so. `shared_words` are its catalog's.
  bool IsExcused(size_t shared_words) const {
    return !state_is_unknown() ||
           (name.sets == ToolName::Sets::kNothing && !name.begins_transaction &&
            (vouched_for || name.BeginsWithPlainVerb(shared_words)));
  }
};

struct DeclaredContract {
  Contract contract;
  std::optional<std::string> fault;  // If the declaration is malformed.
};

// For each half, the first source that speaks wins: options, the effect declaration, a
// replayContract annotation, the standard hints. `definition` is absent for a tool not listed.
DeclaredContract ReadContract(const std::string& tool, JsonView definition,
                              const ContractOverrides& overrides);

// A sentence for each pattern of the options that matches none of `tools`.
std::vector<std::string> UnmatchedPatterns(const ContractOverrides& overrides,
                                           const std::vector<std::string>& tools);

// Whether a tool's calls count as setting the session up: "always", "by its SQL", or empty.
std::string_view WhenItSetsContext(const Contract& contract, JsonView definition,
                                   const Settings& settings);

// Such as "replay_safe" or "at_most_once, pins".
std::string Describe(const Contract& contract);

}  // namespace understudy
