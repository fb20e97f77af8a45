// One JSON-RPC message: its bytes as they came, and the little that routing needs to know of them.
#pragma once

#include <compare>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/units.h"
#include "core/json/bytes.h"
#include "core/json/view.h"

namespace understudy {

// The identity of a request id or progress token, of any size. `1` and `"1"` differ, but `"é"` and
// `"\u00e9"` do not, nor `1` and `1.0`: a server may respell the id that it echoes.
class RequestId {
 public:
  // Equal to no id that a request can have.
  RequestId() = default;

  // The identity of a string or number; the default for any other value, or for a misspelled one.
  explicit RequestId(JsonView value);

  bool valid() const { return !key_.empty(); }
  const std::string& key() const { return key_; }
  // Requires valid().
  std::string Json() const;
  // "7" for 7, and the reverse; the default if this spells no whole number.
  RequestId Twin() const;
  bool is_string() const { return key_.starts_with('"'); }

  friend bool operator==(const RequestId& left, const RequestId& right) {
    return left.hash_ == right.hash_ && left.key_ == right.key_;
  }
  friend auto operator<=>(const RequestId&, const RequestId&) = default;

  struct Hash {
    size_t operator()(const RequestId& id) const noexcept { return id.hash_; }
  };

 private:
  std::string key_;
  size_t hash_ = 0;  // Of the key. A call's id is looked up several times.
};

// The methods that understudy treats specially. Every other one passes as kOther.
enum class Method {
  kOther,
  kToolsCall,
  kInitialize,
  kInitialized,
  kDiscover,
  kPing,
  kToolsList,
  kPromptsList,
  kResourcesList,
  kTemplatesList,
  kResourcesRead,
  kPromptsGet,
  kComplete,
  kSetLevel,
  kSubscribe,
  kUnsubscribe,
  kListen,
  kListenAcknowledged,
  kTasksGet,
  kTasksResult,
  kTasksList,
  kTasksCancel,
  kTasksUpdate,
  kTaskStatus,
  kElicit,
  kElicitationComplete,
  kRootsList,
  kRootsChanged,
  kCancelled,
  kProgress,
  kToolsChanged,
  kPromptsChanged,
  kResourcesChanged,
  kResourceUpdated,
  kRequestFinished,
  kCallProbe,
  kCheckpoint,
  kRestore,
};

Method MethodNamed(JsonView name);
std::string_view NameOf(Method method);

// Whether `method` returns a page of tools, prompts, resources or templates.
inline bool IsListing(Method method) {
  return method == Method::kToolsList || method == Method::kPromptsList ||
         method == Method::kResourcesList || method == Method::kTemplatesList;
}

inline constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view kSubscriptionKey = "io.modelcontextprotocol/subscriptionId";

enum class FrameKind { kRequest, kNotification, kResult, kError };

// The params, result or error of a frame, and those of its members that routing looks at.
struct Body {
  JsonView body;

  JsonView meta;
  JsonView name;
  JsonView task;
  JsonView result_type;
  JsonView request_state;
  JsonView input_responses;
  JsonView is_error;

  // Members of `meta`.
  JsonView progress_token;
  JsonView version;
  JsonView subscription;
};

// Every view lies inside the frame's bytes.
struct Envelope : Body {
  FrameKind kind = FrameKind::kNotification;
  Method method = Method::kOther;
  RequestId id;
  std::string tool;  // Of a tools/call.

  JsonView id_text;
  JsonView method_text;
};

// Immutable and cheap to copy. Only a Decoder makes one.
class Frame {
 public:
  const Envelope* operator->() const { return &data_->envelope; }

  SharedText text() const { return {data_, data_->bytes.view()}; }
  JsonView root() const;
  ByteCount size() const { return {data_->bytes.size()}; }

  bool is_response() const {
    return (*this)->kind == FrameKind::kResult || (*this)->kind == FrameKind::kError;
  }

  // Whether one is a copy of the other.
  bool operator==(const Frame&) const = default;

 private:
  friend class Decoder;

  struct Data {
    Data(ByteBuffer&& bytes, Envelope&& envelope)
        : bytes(std::move(bytes)), envelope(std::move(envelope)) {}

    ByteBuffer bytes;
    Envelope envelope;
  };

  explicit Frame(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  std::shared_ptr<const Data> data_;
};

// Such as "tools/call write_file", for the log.
std::string LabelOf(const Frame& request);

}  // namespace understudy
