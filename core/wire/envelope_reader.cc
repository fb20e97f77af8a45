#include "core/wire/envelope_reader.h"

#include "core/wire/json_walk.h"

namespace understudy {
namespace {

using Verdict = Reading::Verdict;

// The names of the members that an envelope is made of.
enum class Name {
  kOther,
  kId,
  kJsonRpc,
  kMethod,
  kParams,
  kResult,
  kError,
  kName,
  kMeta,
  kTask,
  kIsError,
  kResultType,
  kRequestState,
  kInputResponses,
  kProgressToken,
  kVersion,
  kSubscription,
};

Name NameSpelled(std::string_view text) {
  if (text == "id") return Name::kId;
  if (text == "jsonrpc") return Name::kJsonRpc;
  if (text == "method") return Name::kMethod;
  if (text == "params") return Name::kParams;
  if (text == "result") return Name::kResult;
  if (text == "error") return Name::kError;
  if (text == "name") return Name::kName;
  if (text == "_meta") return Name::kMeta;
  if (text == "task") return Name::kTask;
  if (text == "isError") return Name::kIsError;
  if (text == "resultType") return Name::kResultType;
  if (text == "requestState") return Name::kRequestState;
  if (text == "inputResponses") return Name::kInputResponses;
  if (text == "progressToken") return Name::kProgressToken;
  if (text == kVersionKey) return Name::kVersion;
  if (text == kSubscriptionKey) return Name::kSubscription;
  return Name::kOther;
}

[[gnu::noinline]] Name NameWithEscapes(JsonView name) {
  return name.text().find('\\') == std::string_view::npos ? Name::kOther
                                                          : NameSpelled(name.String());
}

Name Identify(JsonView name) {
  const Name plain = NameSpelled({name.text().data() + 1, name.text().size() - 2});
  return plain != Name::kOther ? plain : NameWithEscapes(name);
}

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
  Message();

  JsonView id;
  JsonView jsonrpc;
  JsonView method;
  Body params;
  Body result;
  JsonView error;
};

// Apart, or g++ would clear the whole with an instruction that takes long to start.
Message::Message() = default;

JsonView TakeMeta(JsonWalk& walk, Meta& meta) {
  if (meta.whole) meta = {};  // Of a member that comes twice the last counts, as for JavaScript.
  return meta.whole = walk.Object([&](JsonView name) {
    switch (Identify(name)) {
      case Name::kProgressToken:
        return meta.progress_token = walk.Value();
      case Name::kVersion:
        return meta.version = walk.Value();
      case Name::kSubscription:
        return meta.subscription = walk.Value();
      default:
        return walk.Value();
    }
  });
}

JsonView TakeBody(JsonWalk& walk, Body& body) {
  if (body.whole) body = {};
  return body.whole = walk.Object([&](JsonView name) {
    switch (Identify(name)) {
      case Name::kName:
        return body.name = walk.Value();
      case Name::kMeta:
        return TakeMeta(walk, body.meta);
      case Name::kTask:
        return body.task = walk.Value();
      case Name::kIsError:
        return body.is_error = walk.Value();
      case Name::kResultType:
        return body.result_type = walk.Value();
      case Name::kRequestState:
        return body.request_state = walk.Value();
      case Name::kInputResponses:
        return body.input_responses = walk.Value();
      default:
        return walk.Value();
    }
  });
}

JsonView TakeMessage(JsonWalk& walk, Message& message) {
  return walk.Object([&](JsonView name) {
    switch (Identify(name)) {
      case Name::kId:
        return message.id = walk.Value();
      case Name::kJsonRpc:
        return message.jsonrpc = walk.Value();
      case Name::kMethod:
        return message.method = walk.Value();
      case Name::kParams:
        return TakeBody(walk, message.params);
      case Name::kResult:
        return TakeBody(walk, message.result);
      case Name::kError:
        return message.error = walk.Value();
      default:
        return walk.Value();
    }
  });
}

JsonView TakeBatch(JsonWalk& walk, std::vector<JsonView>& elements) {
  return walk.Array([&] {
    const JsonView element = walk.Value();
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

// Every frame passes here, and a call for each token would cost more than the token's check.
[[gnu::flatten]] Verdict Judge(std::string_view text, std::span<const uint32_t> starts, bool strict,
                               Envelope& envelope, std::vector<JsonView>& elements) {
  if (starts.empty()) return IsUtf8(text) ? Verdict::kNotJson : Verdict::kNotUtf8;
  const char first = text[starts.front()];
  if (first != '{' && first != '[') {
    return starts.size() == 2 && IsScalarToken(Trim(text)) ? Verdict::kNotJsonRpc
                                                           : Verdict::kNotJson;
  }
  // These come first, because such a line is no JSON however deep it is.
  if (!Trim(text).ends_with(first == '{' ? '}' : ']') || (strict && !HasValidEscapes(text))) {
    return Verdict::kNotJson;
  }

  JsonWalk walk(text, starts, strict);
  Message message;
  const JsonView root = first == '{' ? TakeMessage(walk, message) : TakeBatch(walk, elements);
  if (walk.too_deep()) return Verdict::kTooDeep;
  if (!root || !walk.at_end()) return Verdict::kNotJson;
  if (first == '[') return Verdict::kArray;
  return Classify(message, envelope) ? Verdict::kFrame : Verdict::kNotJsonRpc;
}

}  // namespace

Reading EnvelopeReader::Read(std::string_view text, Envelope& envelope) {
  Reading reading{};
  reading.verdict = Judge(text, tokenizer_.Starts(text), strict_, envelope, reading.elements);
  tokenizer_.Shrink();
  return reading;
}

}  // namespace understudy
