#include "shells/serve/served_session.h"

#include "core/base/text.h"

namespace understudy {

ServedSession::ServedSession(const Commons& commons, const Settings& settings,
                             hub::SessionNumber number)
    : commons_(commons),
      number_(number),
      part_(Loop::PartOf{commons.loop}),
      session_log_(commons.session_log.Branch(Cat("session ", NumberOf(number), ": "))),
      recorder_(commons.make_recorder ? commons.make_recorder(settings) : nullptr),
      supervisor_(part_, commons.log, settings, Cat("session ", NumberOf(number), ": ")),
      fleet_(part_, commons.reaper, commons.program, commons.secrets, settings.max_frame,
             supervisor_.sink(),
             {.before_start = commons.before_start,
              .before_output = [] {},
              .relay = std::bind_front(&Supervisor::RelayCommandOutput, &supervisor_)}),
      snapshots_(part_, commons.snapshots, commons.secrets, commons.log, supervisor_.sink()) {
  if (recorder_) supervisor_.AddObserver(*recorder_);
  supervisor_.AddObserver(session_log_);
  supervisor_.AddObserver(*this);
}

void ServedSession::Start(bool confined) {
  if (confined) fleet_.ConfineAll();
  supervisor_.Start(
      {*this, fleet_, snapshots_, [this] { commons_.run_build(number_); }, commons_.signal_build,
       [this] { commons_.read_channel(number_, !std::exchange(has_read_channel_, true)); },
       /*want_turn=*/{}, [this] { OnBroken(); }});
}

void ServedSession::Flush() {
  if (supervisor_.has_ended()) return;
  const SharedCatalog tools = supervisor_.Tools();
  if (tools && std::exchange(tools_, tools) != tools) commons_.on_tools(number_, tools);
}

void ServedSession::OnBroken() {
  commons_.on_broken(number_);
  fleet_.WindDown([this] {
    commons_.on_step(*this, {part_.Now(), event::Tick{}}, {action::Exit{EXIT_FAILURE}});
  });
}

}  // namespace understudy
