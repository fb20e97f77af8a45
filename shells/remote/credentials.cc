#include "shells/remote/credentials.h"

#include <algorithm>
#include <csignal>

#include "core/base/ids.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/text.h"
#include "core/json/view.h"

namespace understudy {
namespace {

constexpr Duration kLongestFetch = 30s;
constexpr size_t kMostHeaderText = size_t{64} * 1024;
constexpr size_t kShortestKeyInUrl = 8;

}  // namespace

Credentials::Credentials(Loop& loop, const Reaper& reaper, const Endpoint& endpoint)
    : loop_(loop),
      reaper_(reaper),
      endpoint_(endpoint),
      secrets_({endpoint.url.text}, {}),
      limit_(loop, [this] { timed_out_ = true; }),
      child_signal_(loop, SIGCHLD, [] {}) {
  for (const Header& header : endpoint_.headers) Learn(header);
  // An error page may quote the path or the query.
  std::string_view rest = endpoint_.url.text;
  rest.remove_prefix(std::min(rest.find_first_of("/?", rest.find("://") + 3), rest.size()));
  while (!rest.empty()) {
    rest.remove_prefix(1);
    const std::string_view part = rest.substr(0, rest.find_first_of("/?&="));
    if (part.size() >= kShortestKeyInUrl) secrets_.Learn(part);
    rest.remove_prefix(part.size());
  }
}

void Credentials::Prepare() {
  if (edition_ == Edition{} || failure_) Renew(edition_);
}

void Credentials::Renew(Edition stale) {
  if (!can_renew() || fetching() || edition_ != stale) return;
  // What it says on stderr may hold a secret that we do not know yet.
  const Program program{{"/bin/sh", "-c", "exec 2>/dev/null; " + endpoint_.header_command},
                        ChildEnvironment({})};
  absl::StatusOr<Child> child = Child::Spawn(program, reaper_, ChildRole::kBuild);
  if (!child.ok()) return Conclude("could not start");
  command_.emplace(loop_, *std::move(child), secrets_,
                   [this](std::string_view lines, std::string_view) {
                     if (output_.size() <= kMostHeaderText) output_ += lines;
                   });
  limit_.Set(loop_.Now() + kLongestFetch);
}

void Credentials::Flush() {
  if (!command_) return;
  if (timed_out_) return Conclude(Cat("took over ", Spell(kLongestFetch)));
  if (const std::optional<ShellCommand::Outcome> outcome = command_->FindOutcome())
    Conclude(outcome->failure);
}

void Credentials::Conclude(std::optional<std::string> failure) {
  command_.reset();
  limit_.Set(std::nullopt);
  timed_out_ = false;
  Increment(edition_);
  fetched_.clear();
  const std::string output = std::exchange(output_, {});
  if (output.size() > kMostHeaderText) failure = "printed over 64KiB";
  for (const std::string_view line : Lines(output)) {
    if (failure || Trim(line).empty()) continue;
    const absl::StatusOr<Header> header = ParseHeader(line);
    if (header.ok()) {
      Learn(fetched_.emplace_back(*header));
    } else {
      failure = Cat("printed a bad line (", std::string(header.status().message()), ")");
    }
  }
  if (!failure && fetched_.empty()) failure = "printed no header";
  failure_.reset();
  if (failure)
    failure_ = {link::Ended::How::kImpossible,
                Cat("was not asked, because --header-command ", *failure),
                "run that by hand to see why"};
}

std::vector<Header> Credentials::Headers() const {
  std::vector<Header> headers = endpoint_.headers;
  for (const Header& fresh : fetched_)
    std::erase_if(headers,
                  [&](const Header& fixed) { return Lower(fixed.name) == Lower(fresh.name); });
  headers.insert(headers.end(), fetched_.begin(), fetched_.end());
  return headers;
}

void Credentials::Learn(const Header& header) { secrets_.Learn(header.value); }

}  // namespace understudy
