#include "shells/serve/served_session.h"

#include "core/base/text.h"

namespace understudy {

ServedSession::ServedSession(const Commons& commons, Settings settings, uint64_t number,
                             Timeout timeout)
    : commons_(commons),
      settings_(std::move(settings)),
      number_(number),
      timeout_(timeout),
      part_(Loop::PartOf{commons.loop}),
      session_log_(commons.session_log.Branch(Cat("session ", number, ": "))),
      recorder_(commons.make_recorder ? commons.make_recorder(settings_) : nullptr),
      supervisor_(part_, commons.log, settings_, Cat("session ", number, ": ")),
      fleet_(part_, commons.reaper, commons.program, commons.secrets, settings_.max_frame,
             supervisor_.sink(),
             {.before_start = commons.before_start,
              .before_output = [] {},
              .relay = std::bind_front(&Supervisor::RelayCommandOutput, &supervisor_)}),
      snapshots_(part_, commons.snapshots, commons.secrets, commons.log, supervisor_.sink()),
      expiry_(part_, [this] { Close(); }) {
  if (recorder_) supervisor_.AddObserver(*recorder_);
  supervisor_.AddObserver(session_log_);
  supervisor_.AddObserver(*this);
}

void ServedSession::Start() {
  supervisor_.Start(
      {*this, fleet_, snapshots_, [this] { commons_.run_build(number_); }, commons_.signal_build,
       [this] { commons_.read_channel(number_, !std::exchange(has_read_channel_, true)); }});
}

void ServedSession::Close() {
  if (!std::exchange(is_closing_, true)) supervisor_.Post(event::ClientInputEnded{});
}

void ServedSession::Submit(const SharedText& line) {
  Submit(commons_.from_client.Decode(line.view()));
}

void ServedSession::SetInUse(bool is_in_use) {
  expiry_.Set(is_in_use || !timeout_ ? Deadline() : part_.Now() + *timeout_);
}

}  // namespace understudy
