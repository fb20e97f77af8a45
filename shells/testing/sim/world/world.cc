#include "shells/testing/sim/world/world.h"

#include <algorithm>
#include <utility>

#include "core/wire/skimmer.h"

namespace understudy::sim {

bool World::Strikes(Fault fault) {
  const uint64_t rate = scenario_.faults_per_mille[static_cast<size_t>(fault)];
  return rate > 0 && !calm() && random_.Below(1000) < rate;
}

Duration World::Latency() { return random_.UpTo(random_.OneOf<Duration>({0us, 200us, 2ms, 8ms})); }

Duration World::Stall() {
  return std::min(UntilCalm(), random_.UpTo(random_.OneOf<Duration>({100ms, 3s, 40s, 5min})));
}

void World::After(Duration delay, std::function<void()> chore) {
  chores_.emplace(now_ + delay, std::move(chore));
}

void World::LockOut() {
  if (std::exchange(is_locked_out_, true)) return;
  After(Stall(), [this] {
    is_locked_out_ = false;
    ++tally_["signed in"];
    Emit(event::SignedIn{});
  });
}

Deadline World::NextChore() const {
  return chores_.empty() ? std::nullopt : Deadline(chores_.begin()->first);
}

void World::DoNextChore() {
  const auto chore = chores_.extract(chores_.begin());
  AdvanceTo(chore.key());
  chore.mapped()();
}

void World::AdvanceTo(Instant instant) { now_ = std::max(now_, instant); }

std::optional<Event> World::TakeEvent() {
  if (emitted_.empty()) return std::nullopt;
  Event event = std::move(emitted_.front());
  emitted_.pop_front();
  return event;
}

Line World::Receive(Decoder::Source source, std::string_view text) {
  Decoder& decoder = source == Decoder::Source::kClient ? client_decoder_ : worker_decoder_;
  if (text.size() <= scenario_.settings.max_frame.value) return decoder.Decode(text);
  Skimmer skimmer;
  skimmer.Feed(text);
  return decoder.Decode(RawLine{ByteBuffer(skimmer.Outline()), /*oversize=*/true});
}

}  // namespace understudy::sim
