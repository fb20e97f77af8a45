// Connections, their limits, and responses that are whole or are event streams. It knows nothing of
// MCP.

#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "core/http/exchange_id.h"
#include "shells/platform/descriptor.h"
#include "shells/platform/loop.h"
#include "shells/serve/request_parser.h"

namespace understudy {

struct HttpResponse {
  int status;
  SharedText body = {};  // One line, unless it is of another type than JSON.
  std::vector<Header> headers = {};
  std::string_view type = "application/json";
};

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
    // Before its body is read. A response refuses it.
    virtual std::optional<HttpResponse> Admit(const ServedRequest& head) = 0;
    virtual void OnRequest(ExchangeId exchange, ServedRequest request) = 0;
    // Its response has not begun within a quarter of a second; and then again at each keep-alive.
    virtual void OnSlow(ExchangeId exchange, uint64_t owner, bool again) = 0;
    // Its connection has ended before its response.
    virtual void OnHangUp(ExchangeId exchange, uint64_t owner) = 0;
  };

  HttpServer(Loop& loop, Descriptor listener, ByteCount max_body, ByteCount max_buffered,
             Handler& handler);
  ~HttpServer();

  void Respond(ExchangeId exchange, const HttpResponse& response);
  // These begin the event stream if need be. With no line, an event has only its id, if any.
  void SendEvent(ExchangeId exchange, std::string_view id, const SharedText& line,
                 bool has_empty_data = false);
  void EndStream(ExchangeId exchange);
  // A number of the handler's own, which it gets back with the news of this exchange.
  void SetOwner(ExchangeId exchange, uint64_t owner);
  // For its response, whichever form that takes.
  void AddHeader(ExchangeId exchange, Header header);

  // Takes no more connections, and closes each as soon as it is idle.
  void Drain();
  // Call before the loop waits. Returns whether there was anything to do.
  bool Flush();
  bool has_output() const;

 private:
  class Connection;

  void Accept();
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
  ByteCount buffered_;  // Of bodies that are not whole yet.
  bool draining_ = false;
};

}  // namespace understudy
