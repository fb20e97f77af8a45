// `publish` and `rollback`, which move a channel, and `releases`, which lists what it has had.

#include <charconv>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/channel/manifest.h"
#include "shells/channel/publisher.h"
#include "shells/check/survey.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"
#include "shells/cli/table.h"
#include "shells/config/command_line.h"
#include "shells/history/messages.h"
#include "shells/platform/files.h"
#include "shells/platform/landlock.h"

namespace understudy {
namespace {

std::optional<std::vector<uint64_t>> ParseNumbers(std::string_view list) {
  std::vector<uint64_t> numbers;
  for (const std::string_view piece : Split(list, ',')) {
    const std::string_view word = Trim(piece);
    const auto parsed =
        std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
    if (parsed.ec != std::errc() || parsed.ptr != word.data() + word.size()) return std::nullopt;
  }
  return numbers;
}

absl::Status Prove(const Release& release, const std::vector<std::vector<std::string>>& aliases,
                   bool exclusive) {
  const absl::StatusOr<Reaper> reaper = Reaper::Start({Settings().stop_times()});
  if (!reaper.ok()) return reaper.status();
  const Program program = ProgramOf(release, {{}, ChildEnvironment({kSupervisedMark})});
  Settings settings;
  settings.container = ContainerRun(program.command).has_value();
  settings.confines = Landlock::IsAvailable();
  settings.exclusive = exclusive;
  const Survey survey = SurveyServer(program, settings, *reaper, aliases);
  const Findings& findings = survey.findings;
  if (survey.copy == Survey::Copy::kNone) {
    Complain(kExitDone, Cat("warning: this release was not tried, because ", *findings.failure));
    return absl::OkStatus();
  }
  std::optional<std::string> problem = findings.failure;
  if (!problem && findings.tools && !findings.tools->faults().empty())
    problem = *findings.tools->faults().begin();
  if (!problem) return absl::OkStatus();
  for (const std::string_view line : Lines(findings.output))
    Complain(kExitFailed, Cat("server: ", line));
  return absl::FailedPreconditionError(
      Cat("not published: ", *problem,
          survey.copy == Survey::Copy::kConfined && findings.failure &&
                  findings.last_words.cause() != Complaint::kBadCode
              ? "; if it must write to start, add --exclusive"
              : ""));
}

int Report(std::string_view done, const absl::StatusOr<Release>& release) {
  if (!release.ok()) return Complain(kExitFailed, release.status());
  Print(Cat(done, " ", release->server, " ", release->generation,
            release->label.empty() ? "" : " " + release->label, "\n"));
  return kExitDone;
}

int RunPublish(const Arguments& arguments) {
  if (!arguments.Has("channel")) return Complain(kExitUsage, "publish needs --channel FILE");
  if (arguments.rest.empty()) return Complain(kExitUsage, "publish needs the executable, after --");
  if (arguments.Has("label") && !IsLabel(arguments.Value("label")))
    return Complain(kExitUsage, "--label: expected up to 64 of A-Z a-z 0-9 . _ + -, such as 1.4.2");
  if (arguments.Has("tree") && !IsFolder(arguments.Value("tree")))
    return Complain(kExitUsage, Cat("--tree: '", arguments.Value("tree"), "' is no folder"));
  if (const std::optional<std::string> code = InterpretedCode(arguments.rest);
      code && !arguments.Has("tree")) {
    return Complain(
        kExitFailed,
        Cat("not published: only '", arguments.rest[0], "' would be frozen, and not '",
            Abridge(Secrets().Mask(*code), 100),
            "', so a rollback would change nothing. Name the folder that holds its code and its "
            "modules with --tree DIR"));
  }
  PublishRequest request{arguments.Value("channel"),
                         arguments.Value("name"),
                         std::nullopt,
                         arguments.rest[0],
                         {arguments.rest.begin() + 1, arguments.rest.end()},
                         arguments.Value("label"),
                         arguments.Value("tree")};
  if (arguments.Has("reads") || arguments.Has("writes")) {
    const auto reads = ParseNumbers(arguments.Value("reads"));
    const auto writes = ParseNumbers(arguments.Value("writes"));
    if (!reads || reads->empty() || !writes || writes->size() != 1) {
      return Complain(kExitUsage, "--reads and --writes go together, as in --reads 1,2 --writes 2");
    }
    request.epochs = Epochs{*reads, writes->front()};
  }
  for (const std::string& argument : request.arguments) {
    if (!argument.starts_with('/') && Exists(argument) &&
        (request.tree.empty() || !IsBelow(ResolveLinks(argument).value_or("") + "/",
                                          ResolveLinks(request.tree).value_or("")))) {
      Complain(kExitDone, Cat("warning: '", argument,
                              "' is a relative path: it is not frozen, and sessions in other "
                              "folders will not find it"));
    }
  }
  std::vector<std::vector<std::string>> aliases = ExecutablesOf(request.channel);
  aliases.push_back(arguments.rest);
  const absl::StatusOr<Release> published = Publish(request, [&](const Release& release) {
    return Prove(release, aliases, arguments.Has("exclusive"));
  });
  if (published.ok() && published->predecessor.empty() && !request.tree.empty())
    Complain(kExitDone,
             "the frozen folder is read-only: a server that keeps data beside its code must be "
             "told another place, or its writes will fail");
  return Report("published", published);
}

int RunRollback(const Arguments& arguments) {
  if (!arguments.Has("channel")) return Complain(kExitUsage, "rollback needs --channel FILE");
  return Report("rolled back to", Rollback(arguments.Value("channel")));
}

v1::ReleaseList::Release DescribeRelease(const PublishedRelease& published,
                                         const Instances& running) {
  const Release& release = published.release;
  v1::ReleaseList::Release described;
  described.set_generation(release.generation);
  described.set_server(release.server);
  described.set_label(release.label);
  *described.mutable_published_at() = TimestampOf(published.published_at);
  described.set_current(published.current);
  if (release.epochs) {
    described.mutable_readable_epochs()->Add(release.epochs->readable.begin(),
                                             release.epochs->readable.end());
    described.set_writable_epoch(release.epochs->writable);
  }
  for (const Instance& instance : running) {
    const v1::Status& status = instance.status();
    if (status.generation() == release.generation) {
      described.add_run_by(instance.pid());
    } else if (status.last_rejection().generation() == release.generation ||
               status.rejected_release() == release.generation) {
      described.add_rejected_by(instance.pid());
    }
  }
  return described;
}

int RunReleases(const Arguments& arguments) {
  if (!arguments.Has("channel")) return Complain(kExitUsage, "releases needs --channel FILE");
  const absl::StatusOr<std::vector<PublishedRelease>> published =
      ListReleases(arguments.Value("channel"));
  if (!published.ok()) return Complain(kExitFailed, published.status());
  const absl::StatusOr<Instances> running = ListInstances();
  if (!running.ok()) return Complain(kExitFailed, running.status());

  v1::ReleaseList list;
  Table table(
      {"GENERATION", "SERVER", "PUBLISHED", "CHANNEL", "EPOCHS", "RUN BY", "REJECTED BY", "LABEL"});
  for (const PublishedRelease& each : *published) {
    const v1::ReleaseList::Release& release = *list.add_releases() =
        DescribeRelease(each, *running);
    table.Add({ShortGeneration(release.generation()),
               release.server(),
               DateAndSecond(release.published_at()),
               {release.current() ? "current" : "", Tone::kGood},
               release.has_writable_epoch()
                   ? Cat("reads ", absl::StrJoin(release.readable_epochs(), ","), " writes ",
                         release.writable_epoch())
                   : "",
               absl::StrJoin(release.run_by(), ","),
               {absl::StrJoin(release.rejected_by(), ","), Tone::kBad},
               release.label()});
  }
  Print(arguments.Has("json") ? JsonLine(list) : table.Render());
  return kExitDone;
}

}  // namespace

Command PublishCommand() {
  return {
      .name = "publish",
      .usage = "--channel FILE [--tree DIR] [OPTIONS] -- EXECUTABLE [ARG...]",
      .summary = "Freeze an executable, or a folder, as a channel's next release",
      .options = {{"channel", "FILE", "The channel's pointer; made if it does not exist"},
                  {"tree", "DIR",
                   "Freeze this folder, and run the command's paths under it from there"},
                  {"label", "LABEL", "A name for this release, such as 1.4.2"},
                  {"name", "NAME", "The server's name (default: as before, or the executable's)"},
                  {"reads", "N,N", "The epochs of stored data that this release can read"},
                  {"writes", "N", "The epoch that it writes"},
                  {"exclusive", "", "Try a copy that may write, if one that may not fails"}},
      .takes_rest = true,
      .run = RunPublish};
}

Command RollbackCommand() {
  return {.name = "rollback",
          .usage = "--channel FILE",
          .summary = "Point a channel at its release before",
          .options = {{"channel", "FILE", "The channel's pointer"}},
          .run = RunRollback};
}

Command ReleasesCommand() {
  return {.name = "releases",
          .usage = "--channel FILE [--json]",
          .summary = "List a channel's releases, and who runs each",
          .options = {{"channel", "FILE", "The channel's pointer"}, kJsonOption},
          .run = RunReleases};
}

}  // namespace understudy
