// Lets many clients of revision 2026-07-28 be one client to a session. Each HTTP request is a
// caller.
//
// Its law: nothing reaches a caller that did not ask for it. So what names no request, such as a
// log message, reaches nobody.

#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/http/exchange_id.h"
#include "core/wire/frame.h"

namespace understudy::hub {

class Switchboard {
 public:
  // Returns `request` with an id and a progress token that no other has had.
  SharedText Connect(ExchangeId caller, const Frame& request);
  // Returns the cancellation, if its request is still open.
  std::optional<SharedText> HangUp(ExchangeId caller);

  struct Routed {
    ExchangeId caller;
    SharedText line;  // With the caller's own id and token.
    bool is_last;
  };
  std::optional<Routed> Route(const Frame& frame);
  // Of an id that Connect has given, whether or not its request is still open. Of any other it is
  // zero, which no caller is.
  static ExchangeId CallerOf(JsonView id);

  // Requests that will end by themselves, which listens do not.
  bool has_calls() const;

 private:
  struct Open {
    std::string id;
    std::string token;
    bool listens;
  };

  std::map<ExchangeId, Open> open_;
};

}  // namespace understudy::hub
