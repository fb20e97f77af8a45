// How far the client has opened the session, learned from its traffic alone.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "core/base/ids.h"
#include "core/mcp/dialect.h"

namespace understudy {

class Session {
 public:
  struct Notification {
    Frame frame;
    Arrival arrival;
    bool operator==(const Notification&) const = default;
  };

  struct Cold {
    static constexpr std::string_view kName = "Cold";
  };
  struct Initializing {
    // From a client that did not wait for the answer to its initialize.
    std::optional<Notification> early_initialized;
    bool operator==(const Initializing&) const = default;
  };
  struct AwaitingInitialized {
    static constexpr std::string_view kName = "AwaitingInitialized";
  };
  struct Live {
    static constexpr std::string_view kName = "Live";
  };
  using Phase = std::variant<Cold, Initializing, AwaitingInitialized, Live>;

  // Changes whenever a worker would have to be opened differently.
  enum class Terms : uint64_t {};

  void OnArrived(const Frame& request);

  // The handshake counts as the server sees it: when a message is sent, not when it arrives.
  void OnSent(const Frame& message, Arrival arrival);
  void OnAnswered(const Frame& request, const Frame& response);

  // We have answered `initialize` ourselves. Workers get an `initialized` of ours, so the session
  // is live at once.
  void OpenInPlace(const Frame& initialize, const Frame& result);
  bool opened_in_place() const;
  // The initialize that was sent, if one was, will get no result.
  void OnInitializeLost();

  // What was sent after an initialize that is still unanswered, and must follow it if it is resent.
  const Notification* early_initialized() const;

  const Phase& phase() const { return phase_; }
  bool live() const { return std::holds_alternative<Live>(phase_); }
  bool mid_handshake() const { return !live() && !std::holds_alternative<Cold>(phase_); }
  // The server has answered; the client may never say more.
  bool awaits_initialized() const { return std::holds_alternative<AwaitingInitialized>(phase_); }
  bool initializing() const { return std::holds_alternative<Initializing>(phase_); }
  Terms terms() const { return terms_; }

  const Dialect& dialect() const { return dialect_; }

  // Whether it is worth asking a worker for the list.
  bool has_tools() const { return has_tools_; }
  bool has_prompts() const { return has_prompts_; }

  void LearnCapabilities(Method asked, const Frame& response);

  // Whether the server asks for the client's roots by itself, when it starts.
  bool asks_for_roots() const { return asks_for_roots_; }
  void OnRootsChanged() { roots_changed_ = true; }
  // Once the roots have changed, that explains any such request.
  void OnRootsAskedUnprompted() { asks_for_roots_ = asks_for_roots_ || !roots_changed_; }

  // By a worker or by us.
  void OnClientAnswered() { has_been_answered_ = true; }
  bool has_been_answered() const { return has_been_answered_; }

  // A worker has ended over a ping. From here on we answer them.
  void OnFatalPing() { pings_are_fatal_ = true; }
  bool pings_are_fatal() const { return pings_are_fatal_; }

  void Carry(auto& field) {
    field("phase", phase_);
    field("dialect", dialect_);
    field("terms", terms_);
    field("initialize_arrived", initialize_arrived_);
    field("has_tools", has_tools_);
    field("has_prompts", has_prompts_);
    field("asks_for_roots", asks_for_roots_);
    field("roots_changed", roots_changed_);
    field("pings_are_fatal", pings_are_fatal_);
    field("has_been_answered", has_been_answered_);
  }
  bool operator==(const Session&) const = default;

 private:
  void OpenWithoutHandshake(const Frame& request);
  void Agree(const Frame& initialize, const Frame& result);
  void SetEra(Dialect::Era era);
  void Confirm(const Frame& initialized);

  Phase phase_;
  Dialect dialect_;
  Terms terms_{};
  bool initialize_arrived_ = false;  // Calls queued behind it show no era of their own.
  bool has_tools_ = false;
  bool has_prompts_ = false;
  bool asks_for_roots_ = false;
  bool roots_changed_ = false;
  bool pings_are_fatal_ = false;
  bool has_been_answered_ = false;
};

}  // namespace understudy
