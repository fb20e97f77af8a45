// A hub's end of its windows' connections. It knows nothing of MCP.

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "core/http/exchange_id.h"
#include "shells/admin/sockets.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/line_writer.h"
#include "shells/platform/loop.h"

namespace understudy {

// What names a window that has gone does nothing.
class WindowServer {
 public:
  struct Handler {
    std::function<void(ExchangeId)> on_opened;
    std::function<void(ExchangeId, const Line&)> on_line;
    std::function<void(ExchangeId)> on_closed;
  };

  WindowServer(Loop& loop, ListeningSocket listener, ByteCount max_frame, Handler handler);

  void Send(ExchangeId window, const SharedText& line);
  // Once it has what it was sent.
  void Close(ExchangeId window);
  void StopListening();
  // Reads what the windows have written so far. What they write later stays with them, so they know
  // that it has not run.
  void StopReading();

  // Call before the loop waits. Drops a window that is too far behind. Returns whether any has
  // gone.
  bool Flush();
  bool has_output() const { return !stirred_.empty(); }

 private:
  struct Window {
    Window(WindowServer& server, ExchangeId id, Descriptor accepted);

    Descriptor socket;
    Descriptor socket_for_writing;  // libuv watches a descriptor for one purpose.
    Readiness readable;
    Readiness writable;
    LineReader reader;
    LineWriter writer;
    bool is_full = false;
    bool is_closing = false;
    bool has_gone = false;
  };

  void Listen(ListeningSocket listener);
  void Accept();
  void Read(ExchangeId id);

  Loop& loop_;
  const ByteCount max_frame_;
  const Handler handler_;
  std::optional<ListeningSocket> listener_;
  std::optional<Readiness> acceptable_;
  Timer next_look_;
  std::map<ExchangeId, Window> windows_;
  std::set<ExchangeId> stirred_;
  ExchangeId last_window_{};
  bool stops_listening_ = false;  // At the next flush, since we may be inside its callback.
};

}  // namespace understudy
