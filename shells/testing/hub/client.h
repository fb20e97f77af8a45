// The HTTP requests of one client of a rig, in either era.

#pragma once

#include <string>
#include <string_view>

#include "shells/testing/hub/rig.h"

namespace understudy::hub {

struct Client {
  // It is of revision 2026-07-28 until it has opened a session.
  ExchangeId Open(std::string_view revision = "2025-11-25");
  // Takes the id from the answer to Open, and ends the handshake. Returns whether there was one.
  bool Confirm(ExchangeId opening);
  bool Join() { return Confirm(Open()); }

  // Its id, and its progress token, is `last_id` afterwards.
  ExchangeId Call(std::string_view tool, std::string_view arguments = "{}");
  ExchangeId Ask(std::string_view method, std::string_view params = "{}");
  ExchangeId Cancel(int id);
  ExchangeId Post(std::string_view body);
  ExchangeId Get(std::string_view last_event_id = {});
  ExchangeId Delete();

  Rig* rig;
  std::string name;
  std::string session = {};
  HeaderMap extra_headers = {};
  std::string capabilities = R"({"elicitation":{}})";
  int last_id = 0;

 private:
  ExchangeId Send(std::string method, std::string_view body, HeaderMap headers);
};

// What the client reads, once the server has answered whatever reached it.
std::string Outcome(Client& client, std::string_view tool, std::string_view arguments = "{}");

Client Joined(Rig& rig, std::string name, std::string capabilities = "{}");

}  // namespace understudy::hub
