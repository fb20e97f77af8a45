#include "shells/serve/new_code.h"

#include <utility>

namespace understudy {

NewCode::NewCode(Loop& loop, const Reaper& reaper, const Secrets& secrets, std::string build,
                 Audience audience)
    : audience_(std::move(audience)),
      sink_(loop, [this](Event&& event) { OnEvent(event.what); }),
      files_(loop, sink_),
      channel_(loop, sink_),
      builder_(loop, reaper, {}, secrets, {}, sink_,
               {.before_start = {}, .before_output = {}, .relay = audience_.relay}),
      builds_([this, build = std::move(build)] { builder_.StartBuild(build); }, audience_.tell),
      readings_([this] { channel_.Read(); }, audience_.tell) {}

void NewCode::OnEvent(const What& what) {
  if (const auto* build = std::get_if<event::BuildFinished>(&what))
    return builds_.OnFinished(*build, build->failure.has_value());
  if (const auto* read = std::get_if<event::ChannelRead>(&what)) {
    const auto* release = std::get_if<Release>(&read->release);
    if (release != nullptr && (!offered_ || offered_->generation != release->generation)) {
      if (!std::exchange(is_rejected_, false)) fallback_ = offered_;
      offered_ = *release;
    }
    return readings_.OnFinished(*read, release == nullptr);
  }
  OnChanged();
  audience_.tell_all(what);
}

void NewCode::ReadChannel(hub::SessionNumber session, bool is_new) {
  if (is_new && is_rejected_ && readings_.is_current() && fallback_ &&
      !WhyCannotFollow(offered_.value(), *fallback_))
    return audience_.tell(session, event::ChannelRead{*fallback_});
  readings_.Ask(session);
}

}  // namespace understudy
