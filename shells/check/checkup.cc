#include "shells/check/checkup.h"

#include <algorithm>

#include "core/base/last_words.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/check/conversation.h"
#include "shells/check/survey.h"
#include "shells/config/command_line.h"
#include "shells/platform/files.h"
#include "shells/remote/http_client.h"
#include "shells/remote/login_file.h"

namespace understudy {
namespace {

void CheckContainer(const std::vector<std::string>& arguments, std::vector<Problem>& problems) {
  const std::optional<std::vector<std::string>> run = ContainerRun(arguments);
  const auto names_compose = [](const std::string& word) {
    return word.find("compose") != std::string::npos;
  };
  if (!run || std::ranges::any_of(arguments, names_compose)) return;
  for (auto word = run->begin(); word != run->end(); ++word) {
    const bool names =
        word->starts_with("--name=") || (word != run->begin() && word[-1] == "--name");
    if (names && word->find('$') == std::string::npos)
      problems.push_back(
          {"container",
           "the container has a fixed --name, so a second window cannot start it, nor a new worker "
           "while the old one is removed",
           "drop --name; or run it through sh -c, with --name \"$UNDERSTUDY_WORKER\""});
  }
  std::string missing;
  for (const std::string_view option : {"--init", "--rm"}) {
    const auto is_given = [&](std::string_view word) {
      return word == option || word == Cat(option, "=true");
    };
    if (std::ranges::none_of(*run, is_given)) missing += Cat(missing.empty() ? "" : " ", option);
  }
  if (missing.empty()) return;
  problems.push_back({"container",
                      Cat("the container is run without ", missing,
                          ", so it can outlive its worker: it is none of our descendants"),
                      "write: run -i --init --rm"});
}

void CheckPatterns(const SharedCatalog& tools, const Settings& settings,
                   std::vector<Problem>& problems) {
  const std::vector<std::string> names = tools ? tools->Names() : std::vector<std::string>();
  for (std::string& what : UnmatchedPatterns(settings.overrides, names))
    problems.push_back({"pattern", std::move(what),
                        "write a name from the list of tools, or a glob that matches one"});
}

std::optional<Problem> Build(const std::string& build, const Settings& settings,
                             const Reaper& reaper) {
  const Program program{{"/bin/sh", "-c", R"(exec /bin/sh -c "$1" >&2 </dev/null)", "sh", build},
                        ChildEnvironment({})};
  absl::StatusOr<Child> child = Child::Spawn(program, reaper, ChildRole::kBuild);
  if (!child.ok())
    return Problem{"build", std::string(child.status().message()), "mend the --build command"};
  const std::unique_ptr<Conversation> building =
      Conversation::With(*std::move(child), ChildRole::kBuild, settings,
                         Secrets(program.command, program.environment));
  building->Await(Conversation::Clock::time_point::max());
  if (building->succeeded()) return std::nullopt;
  return Problem{"build", Cat("the build ", *building->ExitReason()), "mend the build",
                 building->errors()};
}

Checkup::Login LookAtLogin(const Endpoint& endpoint, const Findings& findings) {
  const std::optional<oauth::Address> server = oauth::Address::Parse(endpoint.url.text);
  if (!server || !oauth::MayLeadTo(*server, *server)) return {};
  const absl::StatusOr<LoginFile> file = LoginFile::Of(*server);
  if (!file.ok()) return {.is_needed = findings.needs_sign_in};
  if (!findings.needs_sign_in) {
    const absl::StatusOr<oauth::Login> login = file->Read();
    return login.ok() && !login->has_ended() ? Checkup::Login{true, true, login->scope}
                                             : Checkup::Login{};
  }
  const std::optional<oauth::Challenge> challenge = file->SeenChallenge();
  if (challenge && !challenge->scope.empty()) return {true, false, challenge->scope};
  // Only its scopes are wanted, so no check need hold.
  const absl::StatusOr<oauth::Provider> provider =
      oauth::Discover(*server, challenge, {true, true, true}, AskTheWeb);
  return {true, false, provider.ok() ? provider->scope : ""};
}

std::string RemedyForProgram(const std::string& name) {
  if (Exists(name)) {
    return name.find('/') == std::string::npos
               ? Cat("write ./", name, ", or put its interpreter before it")
               : "make it executable, with a #! line that names an installed program, or put its "
                 "interpreter before it";
  }
  if (name.find(' ') != std::string::npos)
    return "give the program and each argument as a word of its own; no shell splits them";
  return "use an absolute path: clients often start their servers in another folder, and with a "
         "shorter PATH than a shell's";
}

void Diagnose(const Program& program, const Findings& findings, std::vector<Problem>& problems) {
  if (!findings.started) {
    const bool was_searched_for = program.command[0].find('/') == std::string::npos;
    problems.push_back(
        {"cannot_run",
         *findings.failure +
             (was_searched_for ? Cat(" (searched ", SearchedPath(program), ")") : ""),
         RemedyForProgram(program.command[0])});
  } else if (findings.failure) {
    problems.push_back(
        {"unusable", *findings.failure,
         program.command.empty()
             ? (findings.remedy.empty() ? "see what the server says, or ask whoever runs it"
                                        : findings.remedy)
             : "run the command by hand; it must speak MCP on stdin and stdout, and "
               "may need variables or a --stdio option. If it must write to start, add --exclusive",
         findings.output});
  }
  if (!findings.noise.empty() && Lower(findings.noise[0]).starts_with("content-length:")) {
    problems.push_back(
        {"framing",
         "it puts a Content-Length header before each message, as a language server does",
         "write each message as one line of JSON, and read them so; MCP has no headers on stdio"});
  } else if (!findings.noise.empty()) {
    problems.push_back(
        {"noise", Cat("it prints on stdout what is not JSON-RPC, such as: ", findings.noise[0]),
         "log to stderr; understudy moves such lines there, but other clients may fail on them"});
  }
  if (findings.died_of_discovery) {
    problems.push_back({"discovery",
                        "it exits when asked server/discover, with which Claude Code opens",
                        "answer unknown methods with error -32601"});
  }
  for (const auto& [method, is_there] : findings.methods) {
    if (is_there) continue;
    problems.push_back(
        {"method",
         Cat("a tool's contract needs ", NameOf(method), ", which the server does not answer"),
         Cat("add that method; until then ",
             method == Method::kCallProbe ? "such a call fails as unknown after a crash"
                                          : "that tool's state cannot move to a new worker")});
  }
  if (findings.listing_fault)
    problems.push_back(
        {"listing",
         Cat("its list of tools has ", *findings.listing_fault,
             ", for which strict clients drop every tool"),
         "mend the listing: leave out what has no value, and give each tool an object's schema"});
  if (findings.checkpoint_fault)
    problems.push_back({"method", Cat("the server ", *findings.checkpoint_fault),
                        "mend its answer; until then its sessions are pinned"});
  if (!findings.tools) return;
  for (const std::string& fault : findings.tools->faults()) {
    problems.push_back(
        {"contract", fault, "mend the listing; until then that tool is never repeated"});
  }
}

}  // namespace

Checkup CheckServer(const Program& program, const std::string& build, const Settings& settings,
                    const Reaper& reaper, const std::vector<std::vector<std::string>>& aliases) {
  Checkup checkup;
  if (std::optional<Problem> problem =
          build.empty() ? std::nullopt : Build(build, settings, reaper)) {
    checkup.findings.failure = problem->what;
    checkup.problems.push_back(std::move(*problem));
    return checkup;
  }
  const Survey survey = SurveyServer(program, settings, reaper, aliases);
  checkup.findings = survey.findings;
  checkup.in_use = survey.copy == Survey::Copy::kNone;
  if (checkup.in_use) {
    checkup.problems.push_back({"in_use", *survey.findings.failure,
                                "close the client that runs it, and check again",
                                survey.findings.output});
    return checkup;
  }
  Diagnose(program, checkup.findings, checkup.problems);
  CheckContainer(program.command, checkup.problems);
  if (checkup.usable()) CheckPatterns(checkup.findings.tools, settings, checkup.problems);
  if (!checkup.usable() || !settings.allows_copies() || !settings.confines || settings.container)
    return checkup;
  if (survey.copy == Survey::Copy::kFree) {
    if (settings.needs_one_writer())
      checkup.problems.push_back(
          {"second_copy",
           "it cannot start without writing, so new code cannot be tried beside the old",
           "add --exclusive, to spare each rollover that failed start; --build can check the "
           "code"});
  } else if (const Interview second(program, ChildRole::kTrial, settings, reaper);
             second.findings().failure) {
    checkup.problems.push_back(
        {"second_copy",
         Cat("a second copy cannot start beside the first: ", *second.findings().failure),
         second.findings().last_words.blames_surroundings()
             ? "add --exclusive, to spare each rollover that failed start"
             : "add --exclusive, or every rollover will be rejected",
         second.findings().output});
  }
  return checkup;
}

Checkup CheckRemoteServer(const Endpoint& endpoint, const Settings& settings,
                          const Reaper& reaper) {
  Checkup checkup{Interview({}, ChildRole::kWorker, settings, reaper, &endpoint).findings(), {}};
  Diagnose({}, checkup.findings, checkup.problems);
  checkup.login = LookAtLogin(endpoint, checkup.findings);
  if (checkup.findings.needs_sign_in) checkup.problems.front().kind = "login";
  if (checkup.usable()) CheckPatterns(checkup.findings.tools, settings, checkup.problems);
  return checkup;
}

}  // namespace understudy
