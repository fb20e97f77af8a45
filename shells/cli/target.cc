#include "shells/cli/target.h"

#include <google/protobuf/util/time_util.h>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "shells/history/history_file.h"

namespace understudy {
namespace {

std::optional<absl::Time> ParseMoment(const std::string& text) {
  // As hours, since a duration ends at a year.
  constexpr int kHoursPerDay = 24;
  const bool in_days = text.ends_with('d');
  if (const auto ago = ParseDuration(in_days ? text.substr(0, text.size() - 1) + "h" : text))
    return absl::Now() - absl::FromChrono(*ago) * (in_days ? kHoursPerDay : 1);
  const absl::TimeZone zone = absl::LocalTimeZone();
  if (text == "today" || text == "yesterday")
    return absl::FromCivil(absl::ToCivilDay(absl::Now(), zone) - (text == "today" ? 0 : 1), zone);
  for (const char* format : {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%dT%H:%M",
                             "%Y-%m-%dT%H:%M:%E*S", "%Y-%m-%dT%H:%M:%E*S%Ez"}) {
    if (absl::Time time; absl::ParseTime(format, text, zone, &time, nullptr)) return time;
  }
  return std::nullopt;
}

bool IsMeant(const Ended& ended, const std::string& target) {
  return ended.instance.has_status() &&
         (ended.instance.name() == target || Cat(ended.instance.pid()) == target);
}

// For a `target` that no running instance answers to, for the reason in `running`.
absl::StatusOr<Target> FindLastEnded(const std::string& target, const absl::Status& running) {
  if (!absl::IsNotFound(running)) return running;
  std::vector<Ended> ended = ListEnded();
  const bool any_has_ended = !ended.empty();
  std::erase_if(ended, [&](const Ended& each) { return !IsMeant(each, target); });
  if (ended.empty()) {
    return absl::NotFoundError(
        Cat(std::string(running.message()),
            any_has_ended ? "; `understudy ps --all` lists those that have ended" : ""));
  }
  const Ended& last = ended.back();
  if (ended.size() > 1) {
    Complain(kExitDone, Cat("this is pid ", last.instance.pid(), ", the last of ", ended.size(),
                            " to end; `understudy ps --all` lists the others"));
  }
  absl::StatusOr<v1::HistoryRecord> history = ReadHistory(last.path);
  if (!history.ok()) return history.status();
  return Target{last.instance, *std::move(history)};
}

}  // namespace

absl::StatusOr<Target> FindTarget(const std::string& target) {
  const absl::StatusOr<Instance> running = FindInstance(target);
  return running.ok() ? Target{*running, std::nullopt} : FindLastEnded(target, running.status());
}

absl::StatusOr<std::vector<Target>> FindTargets(const std::string& target,
                                                const Since* ended_since) {
  std::vector<Target> targets;
  for (const Ended& ended : ended_since != nullptr ? ListEnded() : std::vector<Ended>()) {
    if (!(target.empty() || IsMeant(ended, target)) ||
        !ended_since->Admits(ended.instance.status().ending().time()))
      continue;
    absl::StatusOr<v1::HistoryRecord> history = ReadHistory(ended.path);
    if (history.ok()) {
      targets.push_back({ended.instance, *std::move(history)});
    } else {
      Complain(kExitDone, history.status());
    }
  }
  Instances several;
  const absl::StatusOr<Instance> running = FindInstance(target, &several);
  if (running.ok()) targets.push_back({*running, std::nullopt});
  for (const Instance& instance : several) {
    if (instance.has_status()) {
      targets.push_back({instance, std::nullopt});
    } else {
      Complain(kExitDone, Cat("pid ", instance.pid(), " is left out: ", instance.problem()));
    }
  }
  if (!targets.empty()) return targets;
  absl::StatusOr<Target> last = FindLastEnded(target, running.status());
  if (!last.ok()) return last.status();
  return std::vector{*std::move(last)};
}

absl::StatusOr<Since> Since::From(const Arguments& arguments) {
  if (!arguments.Has("since")) return Since(0);
  if (const std::optional<absl::Time> time = ParseMoment(arguments.Value("since")))
    return Since(absl::ToUnixMicros(*time));
  return WrongValue("since", "a time such as 90m, 2d, yesterday, 2026-01-31 or '2026-01-31 14:00'",
                    arguments.Value("since"));
}

bool Since::Admits(const google::protobuf::Timestamp& time) const {
  return google::protobuf::util::TimeUtil::TimestampToMicroseconds(time) >= microseconds_;
}

}  // namespace understudy
