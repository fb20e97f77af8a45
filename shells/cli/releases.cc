// `releases`: what a channel has published, and who runs it.
#include <algorithm>

#include "core/base/text.h"
#include "shells/admin/client.h"
#include "shells/channel/publisher.h"
#include "shells/cli/commands.h"
#include "shells/cli/status_text.h"
#include "shells/cli/table.h"
#include "shells/history/messages.h"

namespace understudy {
namespace {

template <typename Numbers>
std::string WithCommas(const Numbers& numbers) {
  std::string text;
  for (const auto number : numbers) text += Cat(text.empty() ? "" : ",", number);
  return text;
}

v1::ReleaseList::Release DescribeRelease(const PublishedRelease& published,
                                         const v1::InstanceList& running) {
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
  for (const Instance& instance : running.instances()) {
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
  const absl::StatusOr<v1::InstanceList> running = ListInstances();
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
               release.has_writable_epoch() ? Cat("reads ", WithCommas(release.readable_epochs()),
                                                  " writes ", release.writable_epoch())
                                            : "",
               WithCommas(release.run_by()),
               {WithCommas(release.rejected_by()), Tone::kBad},
               release.label()});
  }
  Print(arguments.Has("json") ? JsonLine(list) : table.Render());
  return kExitDone;
}

}  // namespace

Command ReleasesCommand() {
  return {.name = "releases",
          .usage = "--channel FILE [--json]",
          .summary = "List a channel's releases, and who runs each",
          .options = {{"channel", "FILE", "The channel's pointer"}, kJsonOption},
          .run = RunReleases};
}

}  // namespace understudy
