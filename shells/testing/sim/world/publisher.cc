#include "shells/testing/sim/world/publisher.h"

#include <string>
#include <utility>

namespace understudy::sim {

Publisher::Publisher(World& world) : world_(world) {
  if (!world_.scenario().broken_at_first) return;
  generations_[0].flaw = world_.random().OneOf(
      {Flaw::kBuildFails, Flaw::kCannotExecute, Flaw::kExitsAtStart, Flaw::kNeverStarts});
}

void Publisher::Start() {
  if (world_.scenario().rollovers == 0) return;
  Duration delay{};
  for (size_t count = 0; count < world_.scenario().rollovers; ++count) {
    // Often on the heels of the last, so that changes cross.
    const bool close = count > 0 && world_.random().Percent(35);
    delay = close ? delay + world_.random().UpTo(100ms) : world_.random().UpTo(world_.UntilCalm());
    world_.After(delay, [this] {
      if (world_.calm()) return;
      world_.random().Percent(80) ? Change(DrawFlaw()) : RequestRollover();
    });
  }
  world_.After(world_.UntilCalm(), [this] {
    if (generations_.back().flaw != Flaw::kNone) Change(Flaw::kNone);
  });
}

void Publisher::RunBuild() {
  const bool fails = generations_.back().flaw == Flaw::kBuildFails;
  building_ = ++builds_;
  world_.After(world_.Strikes(Fault::kSlowStart) ? world_.Stall() : world_.Latency(),
               [this, fails, build = builds_] {
                 EndBuild(build, fails ? event::BuildFinished{"exit status 2", "main.c:1: error\n"}
                                       : event::BuildFinished{std::nullopt, ""});
               });
}

void Publisher::SignalBuild(Signal signal) {
  ++world_.tally()["build ended"];
  if (signal != Signal::kKill && world_.Strikes(Fault::kIgnoresStop)) return;
  world_.After(world_.Latency(), [this, build = builds_] { EndBuild(build, {"was killed", ""}); });
}

void Publisher::EndBuild(uint64_t build, event::BuildFinished outcome) {
  if (building_ != build) return;
  building_.reset();
  world_.Emit(std::move(outcome));
}

void Publisher::ReadChannel() {
  const Flaw flaw = generations_.back().flaw;
  constexpr size_t kDigits = 64;
  Release release;
  release.generation = std::to_string(generations_.size() - 1);
  release.generation.resize(kDigits, 'f');
  release.server = flaw == Flaw::kOtherServer ? "other" : "sim";
  release.executable = "/releases/" + release.generation + "/server";
  world_.After(world_.Latency(), [this, flaw, release = std::move(release)] {
    world_.Emit(flaw == Flaw::kReleaseRefused ? event::ChannelRead{"its digest differs"}
                                              : event::ChannelRead{release});
  });
}

Generation Publisher::GenerationFor(const std::optional<Release>& release) const {
  Generation generation =
      release ? generations_.at(std::stoul(release->generation)) : generations_.back();
  if (world_.calm()) generation.flaw = Flaw::kNone;
  return generation;
}

void Publisher::Change(Flaw flaw) {
  generations_.push_back({generations_.back().catalog + world_.random().Below(2), flaw});
  const Settings& settings = world_.scenario().settings;
  if (settings.follows_channel) return world_.Emit(event::ChannelChanged{});
  if (!settings.watches) return RequestRollover();
  if (world_.random().Percent(70)) return world_.Emit(event::FileChanged{"server.py", false});
  world_.Emit(event::FileChanged{"server.py", /*still_open=*/true});
  world_.After(world_.Latency(), [this] { world_.Emit(event::FileChanged{"server.py", false}); });
}

void Publisher::RequestRollover() {
  const bool force = !world_.scenario().gentle && world_.random().Percent(40);
  world_.Emit(event::RolloverRequested{Increment(last_ticket_), force});
}

Flaw Publisher::DrawFlaw() {
  if (world_.random().Percent(60)) return Flaw::kNone;
  // No trial shows this one, so calls fail.
  if (!world_.scenario().gentle && world_.random().Percent(25)) return Flaw::kCrashesOnCalls;
  return world_.random().OneOf({Flaw::kBuildFails, Flaw::kReleaseRefused, Flaw::kOtherServer,
                                Flaw::kCannotExecute, Flaw::kExitsAtStart, Flaw::kNeverStarts,
                                Flaw::kOtherVersion, Flaw::kBrokenContract, Flaw::kCannotList,
                                Flaw::kRefusesJournal, Flaw::kRefusesCheckpoint});
}

}  // namespace understudy::sim
