#include "shells/cli/checkup_text.h"

#include <chrono>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "shells/cli/table.h"

namespace understudy {
namespace {

const std::vector<Catalog::Entry>& ToolsOf(const Checkup& checkup) {
  static const std::vector<Catalog::Entry> none;
  return checkup.findings.tools ? checkup.findings.tools->entries() : none;
}

// What becomes of a call that is running when the worker crashes, such as "replayed".
std::string FateInCrash(const Contract& contract, const Findings& findings,
                        const Settings& settings) {
  const auto has = [&](Method method) {
    return findings.methods.contains(method) && findings.methods.at(method);
  };
  const char* const reported = "fails as unknown";
  const std::string fate = Match(
      contract.recovery, [&](Contract::AtMostOnce) -> std::string { return reported; },
      [&](Contract::Probed) -> std::string {
        return has(Method::kCallProbe) ? "probed" : reported;
      },
      [](Contract::Repeatable) -> std::string { return "replayed"; },
      [](Contract::Idempotent) -> std::string {
        return "replayed, unless another write ran beside it";
      },
      [](const Contract::Deduplicated& rule) {
        return Cat("replayed, if it has ", rule.key_pointer);
      });
  return Cat(
      settings.max_replays == 0 && !Is<Contract::Probed>(contract.recovery) ? reported : fate,
      Match(
          contract.state, [](Contract::Stateless) { return ""; },
          [](const Contract::Journaled&) { return "; its state is restored"; },
          [&](Contract::Checkpointed) {
            return has(Method::kRestore) ? "; its state is restored" : "; its state is lost";
          },
          [](Contract::Pinning) { return "; its state is lost"; }));
}

// Which declaration or option that follows from.
std::string ReasonForFate(const Contract& contract, const Settings& settings) {
  if (settings.max_replays == 0) return "--max-replays 0";
  return contract.source.empty() ? "not declared safe to repeat" : std::string(contract.source);
}

std::string_view ContextOf(const Catalog::Entry& tool, const Settings& settings) {
  return WhenItSetsContext(tool.contract, JsonView(tool.definition.view()), settings);
}

bool IsExcused(const Catalog::Entry& tool, const Checkup& checkup, const Settings& settings) {
  return settings.stateless || tool.contract.IsExcused(checkup.findings.tools->shared_words());
}

std::string DescribeContext(const Checkup& checkup, const Settings& settings) {
  std::string named;
  std::string unexcused;
  for (const Catalog::Entry& tool : ToolsOf(checkup)) {
    const std::string_view when = ContextOf(tool, settings);
    if (!when.empty())
      named += Cat(named.empty() ? "" : ", ", tool.name,
                   when == "always" ? "" : " (with USE, SET or BEGIN)");
    if (when != "always" && !IsExcused(tool, checkup, settings))
      unexcused += Cat(unexcused.empty() ? "" : ", ", tool.name);
  }
  std::string text;
  if (!named.empty())
    text += Printable(Cat("These tools seem to set the session up: ", named, ".")) + "\n";
  if (!unexcused.empty())
    text += Printable(Cat("These might set the session up: ", unexcused, ".")) + "\n";
  if (text.empty()) return {};
  return text +
         "If a worker that ran one is lost, writes are refused until the model has been told.\n"
         "--no-setup TOOL says that a tool sets nothing up.\n\n";
}

}  // namespace

JsonObject CheckupAsJson(const Checkup& checkup, const Settings& settings) {
  std::vector<std::string> tools;
  for (const Catalog::Entry& tool : ToolsOf(checkup)) {
    tools.push_back(JsonObject()
                        .Text("name", tool.name)
                        .Text("contract", Describe(tool.contract))
                        .Text("inCrash", FateInCrash(tool.contract, checkup.findings, settings))
                        .Text("why", ReasonForFate(tool.contract, settings))
                        .Json("setsContext", ContextOf(tool, settings).empty() ? "false" : "true")
                        .Json("excused", IsExcused(tool, checkup, settings) ? "true" : "false")
                        .Build());
  }
  std::vector<std::string> problems;
  for (const Problem& problem : checkup.problems) {
    problems.push_back(JsonObject()
                           .Text("kind", problem.kind)
                           .Text("what", problem.what)
                           .Text("remedy", problem.remedy)
                           .Text("output", problem.output)
                           .Build());
  }
  const Findings& findings = checkup.findings;
  JsonObject methods;
  for (const auto& [method, is_there] : findings.methods)
    methods.Json(NameOf(method), is_there ? "true" : "false");
  return JsonObject()
      .Json("usable", checkup.usable() ? "true" : "false")
      .Text("server", findings.server)
      .Text("revision", findings.revision)
      .Json("startMilliseconds",
            Cat(std::chrono::ceil<std::chrono::milliseconds>(findings.start_time).count()))
      .Json("tools", JsonArray(tools))
      .Json("methods", methods.Build())
      .Json("login", checkup.login
                         ? JsonObject()
                               .Json("needed", checkup.login->is_needed ? "true" : "false")
                               .Json("stored", checkup.login->is_stored ? "true" : "false")
                               .Text("scope", checkup.login->scope)
                               .Build()
                         : "")
      .Json("problems", JsonArray(problems));
}

std::string CheckupAsText(const Checkup& checkup, const Settings& settings) {
  const Findings& findings = checkup.findings;
  std::string text;
  if (!findings.revision.empty()) {
    text = Printable(Cat(findings.server.empty() ? "The server" : findings.server, " started in ",
                         SpellRoughly(std::chrono::duration<double>(findings.start_time).count()),
                         ", speaks revision ", findings.revision, ", and has ",
                         Count(ToolsOf(checkup).size(), "tool"), ".")) +
           "\n\n";
  }
  Table tools({"TOOL", "IN A CRASH", "WHY"});
  for (const Catalog::Entry& tool : ToolsOf(checkup)) {
    tools.Add({tool.name, FateInCrash(tool.contract, checkup.findings, settings),
               ReasonForFate(tool.contract, settings)});
  }
  if (!ToolsOf(checkup).empty()) text += tools.Render() + "\n" + DescribeContext(checkup, settings);
  std::string methods;
  for (const auto& [method, is_there] : findings.methods) {
    if (is_there) methods += Cat(methods.empty() ? "" : ", ", NameOf(method));
  }
  if (!methods.empty()) text += Cat("It answers ", methods, ".\n\n");
  if (const std::optional<Checkup::Login>& login = checkup.login; login && login->is_needed) {
    text += Printable(Cat(login->is_stored ? "It has a stored login" : "It needs a login",
                          login->scope.empty() ? "" : ", for the scopes: ", login->scope)) +
            "\n\n";
  } else if (login && checkup.usable()) {
    text += "It needs no login to list its tools.\n\n";
  }
  text += ProblemsAsText(checkup);
  if (checkup.in_use) return text + Paint("The server was not checked.", Tone::kBusy) + "\n";
  if (!checkup.usable()) return text + Paint("The server is unusable.", Tone::kBad) + "\n";
  return text +
         Paint(checkup.problems.empty()
                   ? "No problems."
                   : Cat("Usable, with ", Count(checkup.problems.size(), "problem"), "."),
               Tone::kGood) +
         "\n";
}

std::string ProblemsAsText(const Checkup& checkup) {
  std::string text;
  for (const Problem& problem : checkup.problems) {
    text +=
        Paint(Cat("Problem: ", problem.what), checkup.usable() ? Tone::kBusy : Tone::kBad) + "\n";
    for (const std::string_view line : Lines(problem.output))
      text += Cat("  | ", Printable(line), "\n");
    text += Cat("Remedy: ", Printable(problem.remedy), "\n\n");
  }
  return text;
}

}  // namespace understudy
