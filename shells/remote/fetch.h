// Carries out one request of a link: waits for credentials, sends it, and turns the response into
// the link's inputs. Whatever in them may quote a credential is masked.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/http/body_reader.h"
#include "core/link/transport.h"
#include "core/wire/decoder.h"
#include "shells/remote/credentials.h"
#include "shells/remote/http_client.h"

namespace understudy {

// What the sessions with one server share.
struct Upstream {
  Loop& loop;
  const Endpoint& endpoint;
  ByteCount max_frame;
  HttpClient http;
  Credentials credentials;
  Decoder decoder{Decoder::Source::kWorker};
};

class Fetch {
 public:
  using News = decltype(link::Input::what);

  // What the next request of the same exchange may need to know of this one.
  struct Legacy {
    std::optional<Url> redirection;
    Credentials::Edition edition;  // That it was sent with.
    bool was_renewed = false;
  };

  Fetch(Upstream& upstream, link::Request request, const Legacy& last);

  // Sends it, if that is possible by now. It reads nothing.
  void Start();
  // What has happened since the last time.
  std::vector<News> Poll();

  const Legacy& legacy() const { return legacy_; }
  std::optional<std::string> last_event_id() const {
    return reader_ ? reader_->last_event_id() : std::nullopt;
  }

 private:
  link::Received Decode(RawLine raw) const;
  link::Refused Refusal();
  link::Ended End() const;

  Upstream& upstream_;
  link::Request request_;
  Url url_;
  Legacy legacy_;
  std::optional<Transfer> transfer_;
  std::optional<BodyReader> reader_;
  std::string refusal_;
  bool is_over_ = false;
};

}  // namespace understudy
