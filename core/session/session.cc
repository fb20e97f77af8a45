#include "core/session/session.h"

#include <utility>

#include "core/base/variants.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {

void Session::OnArrived(const Frame& request) {
  // Some servers offer more than they declare.
  if (request->method == Method::kToolsCall || request->method == Method::kToolsList) {
    has_tools_ = true;
  }
  if (request->method == Method::kInitialize) initialize_arrived_ = true;
  if (Is<Cold>(phase_) && !initialize_arrived_) OpenWithoutHandshake(request);
}

void Session::OpenWithoutHandshake(const Frame& request) {
  Dialect::Era era = Dialect::ShownBy(request);
  if (Is<Dialect::Unknown>(era)) return;
  SetEra(std::move(era));
  phase_ = Live{};
  has_tools_ = true;  // With no handshake, a listing is how a worker proves itself.
}

void Session::OnSent(const Frame& message, Arrival arrival) {
  if (message->method == Method::kInitialize && message->kind == FrameKind::kRequest) {
    if (!Is<Initializing>(phase_)) phase_ = Initializing{};
  } else if (message->method == Method::kInitialized) {
    if (auto* initializing = std::get_if<Initializing>(&phase_)) {
      initializing->early_initialized = Notification{message, arrival};
    } else {
      Confirm(message);
    }
  } else if (Is<Cold>(phase_) && message->kind == FrameKind::kRequest) {
    OpenWithoutHandshake(message);
  } else if (Is<AwaitingInitialized>(phase_) && message->kind == FrameKind::kRequest &&
             message->method != Method::kPing) {
    phase_ = Live{};  // This client skips the notification.
  }
}

void Session::OnAnswered(const Frame& request, const Frame& response) {
  const bool succeeded = response->kind == FrameKind::kResult;
  if (succeeded) dialect_.OnResult(response);
  if (request->method == Method::kInitialize) {
    initialize_arrived_ = false;
    if (succeeded) {
      Agree(request, response);
    } else {
      OnInitializeLost();
    }
  } else if (succeeded && request->version && live() && !Is<Dialect::Handshake>(dialect_.era()) &&
             request->method != Method::kPing && request->method != Method::kDiscover &&
             !request->version.Spells(dialect_.version())) {
    SetEra(Dialect::ShownBy(request));  // The server refused the version that it tried first.
  }
}

void Session::OpenInPlace(const Frame& initialize, const Frame& result) {
  Dialect::Handshake handshake = Dialect::AgreedIn(initialize, result);
  handshake.initialized = Reread(ComposeNotification(Method::kInitialized, {}));
  handshake.provisional = true;
  SetEra(std::move(handshake));
  LearnCapabilities(Method::kInitialize, result);
  initialize_arrived_ = false;
  phase_ = Live{};
}

bool Session::opened_in_place() const {
  const auto* handshake = std::get_if<Dialect::Handshake>(&dialect_.era());
  return live() && handshake != nullptr && handshake->provisional;
}

void Session::OnInitializeLost() {
  if (!Is<Initializing>(phase_)) return;
  phase_.emplace<Cold>();
  if (!Is<Dialect::Unknown>(dialect_.era())) phase_.emplace<Live>();
}

const Session::Notification* Session::early_initialized() const {
  const auto* initializing = std::get_if<Initializing>(&phase_);
  return initializing && initializing->early_initialized ? &*initializing->early_initialized
                                                         : nullptr;
}

void Session::LearnCapabilities(Method asked, const Frame& response) {
  dialect_.LearnCapabilities(asked, response);
  has_tools_ = has_tools_ || dialect_.Declares(kTools);
  has_prompts_ = dialect_.Declares(kPrompts);
}

void Session::Agree(const Frame& initialize, const Frame& result) {
  SetEra(Dialect::AgreedIn(initialize, result));
  LearnCapabilities(Method::kInitialize, result);
  if (const Notification* early = early_initialized()) {
    Confirm(early->frame);
  } else {
    phase_ = AwaitingInitialized{};
  }
}

void Session::SetEra(Dialect::Era era) {
  dialect_.set_era(std::move(era));
  Increment(terms_);
}

void Session::Confirm(const Frame& initialized) {
  const auto* handshake = std::get_if<Dialect::Handshake>(&dialect_.era());
  if (handshake == nullptr || handshake->initialized) return;
  SetEra(Dialect::Handshake{handshake->params, handshake->version, initialized});
  phase_ = Live{};
}

}  // namespace understudy
