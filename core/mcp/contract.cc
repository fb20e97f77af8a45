#include "core/mcp/contract.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/base/words.h"

namespace understudy {
namespace {

using Recovery = decltype(Contract::recovery);
using SessionState = decltype(Contract::state);

bool Matches(const std::string& glob, const std::string& tool) {
  return glob == tool || fnmatch(glob.c_str(), tool.c_str(), 0) == 0;
}

// For the options that make things safer, where a near miss must not leave a tool unprotected.
bool MatchesLoosely(const std::string& glob, const std::string& tool) {
  return Matches(glob, tool) || Matches(Lower(Trim(glob)), Lower(Trim(tool)));
}

bool AnyMatches(const std::vector<std::string>& globs, const std::string& tool,
                bool (*matches)(const std::string&, const std::string&)) {
  return std::any_of(globs.begin(), globs.end(),
                     [&](const std::string& glob) { return matches(glob, tool); });
}

// Calls `visit` with each string named replayContract, at any depth. It scans the text once, where
// a walk of the tree would scan it once for each level.
template <typename Visit>
void ForEachReplayContract(std::string_view json, const Visit& visit) {
  JsonView name;
  for (size_t at = json.find('"'); at != std::string_view::npos; at = json.find('"')) {
    const bool is_value = Trim(json.substr(0, at)) == ":";
    const JsonView string(json.substr(at, StringTokenLength(json.substr(at))));
    if (is_value && name.Spells("replayContract")) visit(string);
    name = string;
    json.remove_prefix(at + string.text().size());
  }
}

void ReadAnnotations(JsonView annotations, Contract& contract) {
  if (annotations["readOnlyHint"].is_true()) {
    contract.recovery = Contract::Repeatable{};
    contract.source = "readOnlyHint";
  } else if (annotations["idempotentHint"].is_true()) {
    contract.recovery = Contract::Idempotent{};
    contract.source = "idempotentHint";
  }
  // Of annotations that disagree, the cautious one wins.
  bool forbidden = false;
  bool probed = false;
  bool convergent = false;
  ForEachReplayContract(annotations.text(), [&](JsonView value) {
    forbidden |= value.Spells("never_replay");
    probed |= value.Spells("probe_required");
    convergent |= value.Spells("convergent");
  });
  if (convergent) contract.recovery = Contract::Repeatable{};
  if (probed) contract.recovery = Contract::Probed{};
  if (forbidden) contract.recovery = Contract::AtMostOnce{};
  if (convergent || probed || forbidden) contract.source = "replayContract";
}

std::optional<Recovery> ReadRecovery(JsonView recovery) {
  const JsonView kind = recovery["kind"];
  if (kind.Spells("replay_safe")) return Contract::Repeatable{};
  if (kind.Spells("probe_required")) return Contract::Probed{};
  if (kind.Spells("at_most_once")) return Contract::AtMostOnce{};
  std::string key = recovery["key"].String();
  if (kind.Spells("deduplicated") && IsJsonPointer(key)) {
    return Contract::Deduplicated{std::move(key)};
  }
  return std::nullopt;
}

std::optional<SessionState> ReadState(JsonView state) {
  const JsonView kind = state["kind"];
  if (kind.Spells("stateless")) return Contract::Stateless{};
  if (kind.Spells("generation_pinned")) return Contract::Pinning{};
  if (kind.Spells("checkpointed") && state["version"]) return Contract::Checkpointed{};
  std::string key = state["key"].String();
  if (kind.Spells("journaled") && !key.empty() && (key[0] != '/' || IsJsonPointer(key))) {
    return Contract::Journaled{std::move(key)};
  }
  return std::nullopt;
}

// Returns what is wrong with the declaration, if anything.
std::optional<std::string_view> ReadEffect(JsonView effect, Contract& contract) {
  if (!effect.is_object()) return "it must be an object with the members recovery and state";
  if (const JsonView declared = effect["state"]) {
    const std::optional<SessionState> state = ReadState(declared);
    if (!state) {
      return "state.kind must be stateless, journaled (with a key), checkpointed (with a version) "
             "or generation_pinned";
    }
    contract.state = *state;
  }
  if (const JsonView declared = effect["recovery"]) {
    const std::optional<Recovery> recovery = ReadRecovery(declared);
    if (!recovery) {
      return "recovery.kind must be replay_safe, deduplicated (with a JSON Pointer as key), "
             "probe_required or at_most_once";
    }
    contract.recovery = *recovery;
    contract.source = kEffectKey;
  }
  if (Is<Contract::Journaled>(contract.state) &&
      Is<Contract::AtMostOnce, Contract::Probed>(contract.recovery)) {
    return "a journaled tool needs the recovery kind replay_safe or deduplicated";
  }
  return std::nullopt;
}

void ApplyOverrides(const std::string& tool, const ContractOverrides& overrides,
                    Contract& contract) {
  const auto set_recovery = [&](const Recovery& recovery, std::string_view option) {
    contract.recovery = recovery;
    contract.source = option;
  };
  const auto journal = std::find_if(overrides.journal.begin(), overrides.journal.end(),
                                    [&](const auto& rule) { return Matches(rule.tool, tool); });
  if (journal != overrides.journal.end()) {
    contract.state = Contract::Journaled{journal->pointer};
    contract.declared = true;
    set_recovery(Contract::Repeatable{}, "--journal");
  } else if (AnyMatches(overrides.pin, tool, MatchesLoosely)) {
    contract.state = Contract::Pinning{};
  }
  if (AnyMatches(overrides.replay, tool, Matches)) set_recovery(Contract::Repeatable{}, "--replay");
  if (!AnyMatches(overrides.no_replay, tool, MatchesLoosely)) return;
  set_recovery(Contract::AtMostOnce{}, "--no-replay");
  if (Is<Contract::Journaled>(contract.state)) contract.state = Contract::Pinning{};
}

}  // namespace

Setup Contract::SetupBy(const Frame& call, size_t shared_words) const {
  if (!state_is_unknown()) return {};
  Setup setup = SetupOf(call, name, !only_reads);
  if (!IsExcused(shared_words)) setup.sign = std::max(setup.sign, Setup::Sign::kUnexcused);
  return setup;
}

DeclaredContract ReadContract(const std::string& tool, JsonView definition,
                              const ContractOverrides& overrides) {
  DeclaredContract declared;
  Contract& contract = declared.contract;
  const JsonView annotations = definition["annotations"];
  ReadAnnotations(annotations, contract);

  if (const JsonView effect = definition["_meta"][kEffectKey]) {
    if (const auto fault = ReadEffect(effect, contract)) {
      declared.fault =
          Cat("tool '", Abridge(tool, 100), "' has a malformed ", kEffectKey, ": ", *fault);
      contract.recovery = Contract::AtMostOnce{};
      contract.source = "a malformed contract";
      if (Is<Contract::Journaled>(contract.state)) contract.state = Contract::Stateless{};
    }
    contract.declared = !declared.fault && effect["state"];
    contract.vouched_for = !declared.fault && effect["recovery"];
  }

  ApplyOverrides(tool, overrides, contract);
  contract.only_reads =
      annotations["readOnlyHint"].is_true() && Is<Contract::Repeatable>(contract.recovery);
  contract.vouched_for |= annotations["readOnlyHint"].is_true();
  contract.no_setup = AnyMatches(overrides.no_setup, tool, Matches);
  contract.name = ToolName::Read(tool);
  return declared;
}

std::vector<std::string> UnmatchedPatterns(const ContractOverrides& overrides,
                                           const std::vector<std::string>& tools) {
  std::vector<std::string> unmatched;
  const auto check = [&](std::string_view option, const std::string& glob, const auto& matches) {
    if (std::ranges::none_of(tools, [&](const std::string& tool) { return matches(glob, tool); }))
      unmatched.push_back(Cat(option, " '", Abridge(glob, 100), "' matches no tool"));
  };
  for (const std::string& glob : overrides.no_replay) check("--no-replay", glob, MatchesLoosely);
  for (const std::string& glob : overrides.pin) check("--pin", glob, MatchesLoosely);
  for (const std::string& glob : overrides.replay) check("--replay", glob, Matches);
  for (const std::string& glob : overrides.no_setup) check("--no-setup", glob, Matches);
  for (const auto& rule : overrides.journal) check("--journal", rule.tool, Matches);
  return unmatched;
}

std::string Describe(const Contract& contract) {
  return Cat(Match(
                 contract.recovery, [](Contract::AtMostOnce) { return "at_most_once"; },
                 [](Contract::Probed) { return "probe_required"; },
                 [](Contract::Repeatable) { return "replay_safe"; },
                 [](Contract::Idempotent) { return "idempotent"; },
                 [](const Contract::Deduplicated&) { return "deduplicated"; }),
             Match(
                 contract.state, [](Contract::Stateless) { return ""; },
                 [](const Contract::Journaled&) { return ", journaled"; },
                 [](Contract::Checkpointed) { return ", checkpointed"; },
                 [](Contract::Pinning) { return ", pins"; }));
}

std::string_view WhenItSetsContext(const Contract& contract, JsonView definition,
                                   const Settings& settings) {
  if (settings.stateless || !contract.state_is_unknown()) return {};
  if (contract.name.sets != ToolName::Sets::kNothing || contract.name.begins_transaction)
    return "always";
  const std::vector<JsonMember> arguments = definition["inputSchema"]["properties"].Members();
  const auto is_sql = [&](const JsonMember& argument) {
    return contract.name.TakesSqlIn(argument.name.String(), !contract.only_reads);
  };
  const bool takes_sql = arguments.empty() ? contract.name.runs_sql && !contract.only_reads
                                           : std::ranges::any_of(arguments, is_sql);
  return takes_sql ? "by its SQL" : "";
}

}  // namespace understudy
