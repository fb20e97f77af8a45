// Connections, their limits, and responses that are whole or are event streams. It knows nothing of
// MCP.

#pragma once

#include <absl/status/statusor.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/http/exchange_id.h"
#include "core/http/messages.h"
#include "shells/platform/descriptor.h"
#include "shells/platform/loop.h"

namespace understudy {

struct Listener {
  // Takes HOST:PORT or PORT. Port 0 is any that is free.
  static absl::StatusOr<Listener> At(const std::string& address);

  Descriptor socket;
  std::string address;
};

// What names an exchange that is over does nothing. No call of these calls back.
class HttpServer {
 public:
  class Handler {
   public:
    virtual ~Handler() = default;
    struct Admission {
      std::optional<HttpResponse> answer = {};  // Its body is then never read.
      std::vector<Header> headers = {};         // For its response, whichever that is.
    };
    // `is_crowded` says that its connection is one too many.
    virtual Admission Admit(const ServedRequest& head, bool is_crowded) = 0;
    // We have turned a request away, or closed its connection, by ourselves.
    virtual void OnRefused(int status, std::string_view why) = 0;
    // What it holds for clients, which counts against our limit.
    virtual ByteCount retained() const = 0;
    virtual void OnRequest(ExchangeId exchange, ServedRequest request) = 0;
    // Its response has not begun within a quarter of a second; and then again at each keep-alive.
    virtual void OnSlow(ExchangeId exchange, bool again) = 0;
    // Its connection has ended before its response.
    virtual void OnHangUp(ExchangeId exchange) = 0;
  };

  HttpServer(Loop& loop, Descriptor listener, ByteCount max_body, ByteCount max_buffered,
             Handler& handler);
  ~HttpServer();

  void Respond(ExchangeId exchange, const HttpResponse& response);
  // These begin the event stream if need be. With neither id nor line, an event is a comment.
  void SendEvent(ExchangeId exchange, std::string_view id, const SharedText& line,
                 const std::vector<Header>& headers);
  void EndStream(ExchangeId exchange);

  // Takes no more connections, and closes each as soon as it is idle.
  void Drain();
  // Call before the loop waits. Returns whether there was anything to do.
  bool Flush();
  bool has_output() const;

 private:
  class Connection;

  void Accept();
  bool IsOverfull() const { return buffered_ + handler_.retained() > max_buffered_; }
  void DropSlowestReader();
  Connection* Find(ExchangeId exchange);

  Loop& loop_;
  Descriptor listener_;
  const ByteCount max_body_;
  const ByteCount max_buffered_;
  Handler& handler_;
  std::optional<Readiness> acceptable_;
  Timer accept_again_;
  std::map<const Connection*, std::unique_ptr<Connection>> connections_;
  std::map<ExchangeId, Connection*> exchanges_;
  std::set<Connection*> stirred_;
  ExchangeId last_exchange_{};
  ByteCount buffered_;               // The bodies of the open exchanges, and the output that waits.
  std::deque<Connection*> crowded_;  // Oldest first.
  bool draining_ = false;
};

}  // namespace understudy
