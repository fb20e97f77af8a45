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
      fleet_(part_, commons.server.reaper, commons.server.program, commons.server.secrets,
             settings.max_frame, supervisor_.sink(),
             {.before_start = [this] { commons_.code.files().DropStaleBytecode(); },
              .before_output = [] {},
              .relay = std::bind_front(&Supervisor::RelayCommandOutput, &supervisor_)}),
      snapshots_(part_, commons.server.snapshots, commons.server.secrets, commons.log,
                 supervisor_.sink()) {
  if (recorder_) supervisor_.AddObserver(*recorder_);
  supervisor_.AddObserver(session_log_);
  supervisor_.AddObserver(*this);
}

void ServedSession::Start(bool confined) {
  if (confined) fleet_.ConfineAll();
  supervisor_.Start(
      {*this, fleet_, snapshots_, [this] { commons_.code.RunBuild(number_); },
       [this](Signal signal) { commons_.code.SignalBuild(signal); },
       [this] { commons_.code.ReadChannel(number_, !std::exchange(has_read_channel_, true)); },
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
