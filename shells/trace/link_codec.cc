#include "shells/trace/link_codec.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/variants.h"

namespace understudy {
namespace {

// Whoever has a session's id may be able to use the session. A link only compares such words.
std::string Digest(const std::string& word) {
  return word.empty() ? "" : Cat(static_cast<uint32_t>(std::hash<std::string>()(word)));
}

// So that no arithmetic on it can overflow.
Duration Bounded(int64_t microseconds) {
  return std::clamp<Duration>(Duration(microseconds), 0s, 100 * 365 * 24h);
}

void EncodeRefusal(const link::Refused& refused, v1::TraceLinkInput::Refused& out) {
  out.set_status(refused.status);
  out.set_body(refused.body);
  out.set_retry_after_microseconds(refused.retry_after.count());
  out.set_took_microseconds(refused.took.count());
  out.set_has_challenge(refused.has_challenge);
  out.set_can_renew(refused.can_renew);
  out.set_sign_in(refused.sign_in);
  out.set_has_new_login(refused.has_new_login);
  if (!refused.redirection) return;
  v1::TraceLinkInput::Redirection& target = *out.mutable_redirection();
  target.set_origin(Digest(refused.redirection->origin));
  target.set_leaves_tls(refused.redirection->leaves_tls);
  target.set_enters_loopback(refused.redirection->enters_loopback);
  target.set_has_password(refused.redirection->has_password);
}

link::Refused DecodeRefusal(const v1::TraceLinkInput::Refused& in) {
  link::Refused refused{.status = in.status(),
                        .body = in.body(),
                        .retry_after = Bounded(in.retry_after_microseconds()),
                        .took = Bounded(in.took_microseconds()),
                        .has_challenge = in.has_challenge(),
                        .can_renew = in.can_renew(),
                        .sign_in = in.sign_in(),
                        .has_new_login = in.has_new_login()};
  const v1::TraceLinkInput::Redirection& target = in.redirection();
  if (in.has_redirection())
    refused.redirection = {target.origin(), target.leaves_tls(), target.enters_loopback(),
                           target.has_password()};
  return refused;
}

void EncodeEnd(const link::Ended& ended, v1::TraceLinkInput::Ended& out) {
  out.set_how(static_cast<int>(ended.how));
  out.set_why(ended.why);
  out.set_remedy(ended.remedy);
  if (ended.last_event_id) out.set_last_event_id(Digest(*ended.last_event_id));
  if (ended.retry) out.set_retry_microseconds(ended.retry->count());
}

link::Ended DecodeEnd(const v1::TraceLinkInput::Ended& in) {
  link::Ended ended{static_cast<link::Ended::How>(in.how()), in.why(), in.remedy()};
  if (in.has_last_event_id()) ended.last_event_id = in.last_event_id();
  if (in.has_retry_microseconds()) ended.retry = Bounded(in.retry_microseconds());
  return ended;
}

}  // namespace

v1::TraceLinkInput EncodeLinkInput(WorkerId worker, const link::Input& input, const Event& event) {
  v1::TraceLinkInput out;
  out.set_worker(NumberOf(worker));
  out.set_at_microseconds(input.at.time_since_epoch().count());
  out.set_exchange(NumberOf(input.exchange));
  Match(
      input.what, [&](link::Tick) { out.mutable_tick(); },
      [&](const link::Opened& opened) {
        out.mutable_opened()->set_is_stream(opened.is_stream);
        out.mutable_opened()->set_session_id(Digest(opened.session_id));
      },
      [&](const link::Received& received) {
        const auto* passed = std::get_if<event::WorkerLine>(&event.what);
        if (passed != nullptr && passed->line.text.owner() == received.line.text.owner()) {
          out.mutable_received_as_event();
        } else {
          out.mutable_received()->set_text(std::string(received.line.text.view()));
          out.mutable_received()->set_oversize(Is<Oversize>(received.line.content));
        }
      },
      [&](const link::Refused& refused) { EncodeRefusal(refused, *out.mutable_refused()); },
      [&](const link::Ended& ended) { EncodeEnd(ended, *out.mutable_ended()); });
  return out;
}

link::Input DecodeLinkInput(const v1::TraceLinkInput& recorded, const Event& event,
                            Decoder& decoder) {
  link::Input input{Instant(Bounded(recorded.at_microseconds())), ExchangeId{recorded.exchange()},
                    link::Tick{}};
  const auto* passed = std::get_if<event::WorkerLine>(&event.what);
  if (recorded.has_opened())
    input.what = link::Opened{recorded.opened().is_stream(), recorded.opened().session_id()};
  if (recorded.has_received())
    input.what = link::Received{decoder.Decode(
        RawLine{ByteBuffer(recorded.received().text()), recorded.received().oversize()})};
  if (recorded.has_received_as_event() && passed != nullptr)
    input.what = link::Received{passed->line};
  if (recorded.has_refused()) input.what = DecodeRefusal(recorded.refused());
  if (recorded.has_ended()) input.what = DecodeEnd(recorded.ended());
  return input;
}

}  // namespace understudy
