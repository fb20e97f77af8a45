#include "core/wire/envelope_reader.h"

#include <new>
#include <optional>

#include "core/json/walk.h"
#include "core/wire/line.h"

namespace understudy {
namespace {

using Verdict = Reading::Verdict;

using Value = JsonWalk::Value;

static_assert(ByteBuffer::kPadding >= simdjson::SIMDJSON_PADDING);

// The parser's scratch space is several times the largest text that it has read.
constexpr size_t kLargestKeptCapacity = size_t{1024} * 1024;

// A line may hold both params and a result, and only the one that its receiver will read may speak
// for the frame. Of a member that comes twice the last counts, as for JavaScript.
struct Message {
  JsonView id;
  JsonView jsonrpc;
  JsonView method;
  JsonView error;
  std::optional<Body> params;
  std::optional<Body> result;
};

// Each says where to note the member of that name; null if it is of no interest.

JsonView* PlaceInMeta(Body& body, std::string_view name) {
  if (IsWord(name, "progressToken")) return &body.progress_token;
  if (IsWord(name, kVersionKey)) return &body.version;
  if (IsWord(name, kSubscriptionKey)) return &body.subscription;
  return nullptr;
}

JsonView* PlaceInBody(Body& body, std::string_view name) {
  if (IsWord(name, "name")) return &body.name;
  if (IsWord(name, "task")) return &body.task;
  if (IsWord(name, "isError")) return &body.is_error;
  if (IsWord(name, "resultType")) return &body.result_type;
  if (IsWord(name, "requestState")) return &body.request_state;
  if (IsWord(name, "inputResponses")) return &body.input_responses;
  return nullptr;
}

JsonView* PlaceInMessage(Message& message, std::string_view name) {
  if (IsWord(name, "id")) return &message.id;
  if (IsWord(name, "jsonrpc")) return &message.jsonrpc;
  if (IsWord(name, "method")) return &message.method;
  if (IsWord(name, "error")) return &message.error;
  return nullptr;
}

bool TakeInto(JsonView* place, JsonWalk& walk, Value& value) {
  return place == nullptr ? walk.Check(value) : static_cast<bool>(*place = walk.Take(value));
}

bool TakeMeta(JsonWalk& walk, Value& object, Body& body) {
  body.progress_token = body.version = body.subscription = {};
  body.meta = walk.Take(object, [&](std::string_view name, Value& value) {
    return TakeInto(PlaceInMeta(body, name), walk, value);
  });
  return static_cast<bool>(body.meta);
}

bool TakeBody(JsonWalk& walk, Value& object, Body& body) {
  body.body = walk.Take(object, [&](std::string_view name, Value& value) {
    return IsWord(name, "_meta") ? TakeMeta(walk, value, body)
                                 : TakeInto(PlaceInBody(body, name), walk, value);
  });
  return static_cast<bool>(body.body);
}

// On-Demand is quick only where all its calls are inlined, and its many checks for errors make the
// compiler take the rest for cold code.
[[gnu::flatten, gnu::hot, gnu::noinline]] bool TakeMessage(JsonWalk& walk, Message& message) {
  return walk.RootObject([&](std::string_view name, Value& value) {
    const bool is_params = IsWord(name, "params");
    if (is_params || IsWord(name, "result"))
      return TakeBody(walk, value, (is_params ? message.params : message.result).emplace());
    return TakeInto(PlaceInMessage(message, name), walk, value);
  });
}

bool TakeBatch(JsonWalk& walk, std::vector<JsonView>& elements) {
  return walk.RootArray([&](Value& value) {
    const JsonView element = walk.Take(value);
    if (elements.size() <= kMaxBatchMembers) elements.push_back(element);
    return element;
  });
}

FrameKind KindOf(const Message& message) {
  if (message.method || (!message.result && !message.error))
    return message.id ? FrameKind::kRequest : FrameKind::kNotification;
  // Some servers write the member that does not apply as null.
  const bool succeeded = message.result && (!message.error || message.error.is_null());
  return succeeded ? FrameKind::kResult : FrameKind::kError;
}

Body BodyOf(const Message& message, FrameKind kind) {
  if (kind == FrameKind::kResult) return *message.result;
  if (kind != FrameKind::kError && message.params) return *message.params;
  Body bare;
  if (kind == FrameKind::kError) bare.body = message.error;
  return bare;
}

Reading Classify(const Message& message) {
  const FrameKind kind = KindOf(message);
  const Method method = message.method ? MethodNamed(message.method) : Method::kOther;
  const bool names_tool = method == Method::kToolsCall && message.params;
  Reading reading{
      Verdict::kNotJsonRpc,
      {BodyOf(message, kind), kind, method, RequestId(message.id),
       names_tool ? message.params->name.String() : std::string(), message.id, message.method}};
  const bool is_well_formed =
      kind == FrameKind::kResult || kind == FrameKind::kError ||
      (message.method.is_string() && (!message.id || reading.envelope.id.valid()));
  if (is_well_formed && message.jsonrpc.Spells("2.0")) reading.verdict = Verdict::kFrame;
  return reading;
}

Reading Judge(simdjson::ondemand::parser& parser, std::string_view text, bool strict) {
  simdjson::ondemand::document document;
  const size_t capacity = text.size() + ByteBuffer::kPadding;
  if (const auto error = parser.iterate(text.data(), text.size(), capacity).get(document)) {
    // Our own lack of memory says nothing of the text.
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    return {simdjson::validate_utf8(text.data(), text.size()) ? Verdict::kNotJson
                                                              : Verdict::kNotUtf8};
  }
  const std::string_view trimmed = Trim(text);
  const char first = trimmed[0];
  if (first != '{' && first != '[') {
    const bool is_one_token = first != '"' || StringTokenLength(trimmed) == trimmed.size();
    return {is_one_token && IsScalarToken(trimmed) ? Verdict::kNotJsonRpc : Verdict::kNotJson};
  }
  // These come first, because such a line is no JSON however deep it is.
  if (!trimmed.ends_with(first == '{' ? '}' : ']') || (strict && !HasValidEscapes(text))) {
    return {Verdict::kNotJson};
  }
  JsonWalk walk(document, text, strict, kMaxDepth);
  if (first == '{') {
    if (Message message; TakeMessage(walk, message)) return Classify(message);
  } else if (std::vector<JsonView> elements; TakeBatch(walk, elements)) {
    return {.verdict = Verdict::kArray, .elements = std::move(elements)};
  }
  return {walk.too_deep() ? Verdict::kTooDeep : Verdict::kNotJson};
}

}  // namespace

struct EnvelopeReader::Parser : simdjson::ondemand::parser {};

EnvelopeReader::EnvelopeReader(bool strict)
    : strict_(strict), parser_(std::make_unique<Parser>()) {}

EnvelopeReader::~EnvelopeReader() = default;

Reading EnvelopeReader::Read(std::string_view text) {
  Reading reading = Judge(*parser_, text, strict_);
  if (parser_->capacity() > kLargestKeptCapacity) parser_ = std::make_unique<Parser>();
  return reading;
}

}  // namespace understudy
