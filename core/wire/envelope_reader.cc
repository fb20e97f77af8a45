#include "core/wire/envelope_reader.h"

#include <new>

#include "core/json/walk.h"
#include "core/wire/line.h"

namespace understudy {
namespace {

using Verdict = Reading::Verdict;

using Value = JsonWalk::Value;

static_assert(ByteBuffer::kPadding >= simdjson::SIMDJSON_PADDING);

// The parser's scratch space is several times the largest text that it has read.
constexpr size_t kLargestKeptCapacity = size_t{1024} * 1024;

struct Meta {
  JsonView whole;
  JsonView progress_token;
  JsonView version;
  JsonView subscription;
};

// The params or the result. A line may hold both, and only the one that its receiver will read may
// speak for the frame.
struct Body {
  JsonView whole;
  JsonView name;
  Meta meta;
  JsonView task;
  JsonView is_error;
  JsonView result_type;
  JsonView request_state;
  JsonView input_responses;
};

struct Message {
  JsonView id;
  JsonView jsonrpc;
  JsonView method;
  Body params;
  Body result;
  JsonView error;
};

JsonView TakeMeta(JsonWalk& walk, Value& object, Meta& meta) {
  if (meta.whole) meta = {};  // Of a member that comes twice the last counts, as for JavaScript.
  return meta.whole = walk.Take(object, [&](std::string_view name, Value& value) {
    if (IsWord(name, "progressToken")) return meta.progress_token = walk.Take(value);
    if (IsWord(name, kVersionKey)) return meta.version = walk.Take(value);
    if (IsWord(name, kSubscriptionKey)) return meta.subscription = walk.Take(value);
    return walk.Take(value);
  });
}

JsonView TakeBody(JsonWalk& walk, Value& object, Body& body) {
  if (body.whole) body = {};
  return body.whole = walk.Take(object, [&](std::string_view name, Value& value) {
    if (IsWord(name, "name")) return body.name = walk.Take(value);
    if (IsWord(name, "_meta")) return TakeMeta(walk, value, body.meta);
    if (IsWord(name, "task")) return body.task = walk.Take(value);
    if (IsWord(name, "isError")) return body.is_error = walk.Take(value);
    if (IsWord(name, "resultType")) return body.result_type = walk.Take(value);
    if (IsWord(name, "requestState")) return body.request_state = walk.Take(value);
    if (IsWord(name, "inputResponses")) return body.input_responses = walk.Take(value);
    return walk.Take(value);
  });
}

bool TakeMessage(JsonWalk& walk, Message& message) {
  return walk.RootObject([&](std::string_view name, Value& value) {
    if (IsWord(name, "id")) return message.id = walk.Take(value);
    if (IsWord(name, "jsonrpc")) return message.jsonrpc = walk.Take(value);
    if (IsWord(name, "method")) return message.method = walk.Take(value);
    if (IsWord(name, "params")) return TakeBody(walk, value, message.params);
    if (IsWord(name, "result")) return TakeBody(walk, value, message.result);
    if (IsWord(name, "error")) return message.error = walk.Take(value);
    return walk.Take(value);
  });
}

bool TakeBatch(JsonWalk& walk, std::vector<JsonView>& elements) {
  return walk.RootArray([&](Value& value) {
    const JsonView element = walk.Take(value);
    if (elements.size() <= kMaxBatchMembers) elements.push_back(element);
    return element;
  });
}

void NoteBody(const Body& body, Envelope& envelope) {
  envelope.body = body.whole;
  envelope.meta = body.meta.whole;
  envelope.task = body.task;
  envelope.is_error = body.is_error;
  envelope.result_type = body.result_type;
  envelope.request_state = body.request_state;
  envelope.input_responses = body.input_responses;
  envelope.progress_token = body.meta.progress_token;
  envelope.version = body.meta.version;
  envelope.subscription = body.meta.subscription;
}

// Fills in the envelope, and says whether it is that of a JSON-RPC 2.0 message.
bool Classify(const Message& message, Envelope& envelope) {
  envelope.id_text = message.id;
  envelope.method_text = message.method;
  if (IsScalarToken(message.id.text())) envelope.id = RequestId(message.id);
  if (!message.method && (message.result.whole || message.error)) {
    // Some servers write the member that does not apply as null.
    const bool succeeded = message.result.whole && (!message.error || message.error.is_null());
    envelope.kind = succeeded ? FrameKind::kResult : FrameKind::kError;
    if (succeeded) {
      NoteBody(message.result, envelope);
    } else {
      envelope.body = message.error;
    }
    return message.jsonrpc.Spells("2.0");
  }
  envelope.kind = message.id ? FrameKind::kRequest : FrameKind::kNotification;
  envelope.method = MethodNamed(message.method);
  NoteBody(message.params, envelope);
  if (envelope.method == Method::kToolsCall) envelope.tool = message.params.name.String();
  return message.jsonrpc.Spells("2.0") && message.method.is_string() &&
         (!message.id || envelope.id.valid());
}

Verdict Judge(simdjson::ondemand::document& document, std::string_view text, bool strict,
              Envelope& envelope, std::vector<JsonView>& elements) {
  const std::string_view trimmed = Trim(text);
  const char first = trimmed[0];
  if (first != '{' && first != '[') {
    const bool is_one_token = first != '"' || StringTokenLength(trimmed) == trimmed.size();
    return is_one_token && IsScalarToken(trimmed) ? Verdict::kNotJsonRpc : Verdict::kNotJson;
  }
  // These come first, because such a line is no JSON however deep it is.
  if (!trimmed.ends_with(first == '{' ? '}' : ']') || (strict && !HasValidEscapes(text))) {
    return Verdict::kNotJson;
  }
  JsonWalk walk(document, text, strict, kMaxDepth);
  Message message;
  if (!(first == '{' ? TakeMessage(walk, message) : TakeBatch(walk, elements)))
    return walk.too_deep() ? Verdict::kTooDeep : Verdict::kNotJson;
  if (first == '[') return Verdict::kArray;
  return Classify(message, envelope) ? Verdict::kFrame : Verdict::kNotJsonRpc;
}

}  // namespace

struct EnvelopeReader::Parser : simdjson::ondemand::parser {};

EnvelopeReader::EnvelopeReader(bool strict)
    : strict_(strict), parser_(std::make_unique<Parser>()) {}

EnvelopeReader::~EnvelopeReader() = default;

Reading EnvelopeReader::Read(std::string_view text, Envelope& envelope) {
  Reading reading{Verdict::kNotJson, {}};
  simdjson::ondemand::document document;
  const size_t capacity = text.size() + ByteBuffer::kPadding;
  const simdjson::error_code error =
      parser_->iterate(text.data(), text.size(), capacity).get(document);
  // Our own lack of memory says nothing of the text.
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::SUCCESS) {
    reading.verdict = Judge(document, text, strict_, envelope, reading.elements);
  } else if (!simdjson::validate_utf8(text.data(), text.size())) {
    reading.verdict = Verdict::kNotUtf8;
  }
  if (parser_->capacity() > kLargestKeptCapacity) parser_ = std::make_unique<Parser>();
  return reading;
}

}  // namespace understudy
