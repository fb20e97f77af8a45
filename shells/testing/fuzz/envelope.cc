// The decoder, JsonView and Splice agree with nlohmann/json on every line that it can judge, and
// the skimmer agrees with the decoder.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/json/splice.h"
#include "core/mcp/follow_ups.h"
#include "core/wire/decoder.h"
#include "core/wire/frame_skimmer.h"
#include "core/wire/skimmer.h"
#include "shells/testing/fuzz/target.h"

namespace understudy::fuzz {
namespace {

using Json = nlohmann::json;

// Each value is compared and edited as a whole, so the cost grows fast with their number.
constexpr int kMaxValuesVisited = 12;

const Json& Absent() {
  static const Json* const absent = new Json(Json::value_t::discarded);
  return *absent;
}

// Absent if `text` is not JSON. Empty if the oracle stopped at what we accept on purpose: a number
// beyond a double, or a lone surrogate.
std::optional<Json> AskOracle(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return Absent();  // It would stop reading there.
  try {
    return Json::parse(text);
  } catch (const Json::out_of_range&) {
    return std::nullopt;
  } catch (const Json::parse_error& error) {
    if (std::string_view(error.what()).find("invalid string: surrogate") == std::string::npos) {
      return Absent();
    }
    return std::nullopt;
  }
}

const Json& Member(const Json& object, std::string_view name) {
  const auto found = object.find(std::string(name));
  return found == object.end() ? Absent() : *found;
}

bool Has(const Json& object, std::string_view name) { return !Member(object, name).is_discarded(); }

bool Holds(std::string_view text, const Json& value) {
  if (value.is_discarded()) return text.empty();
  return Trim(text) == text && Json::parse(text) == value;
}

bool IsId(const Json& value) { return value.is_string() || value.is_number(); }

// Empty if `value` is no JSON-RPC message.
std::optional<FrameKind> KindOf(const Json& value) {
  if (!Has(value, "jsonrpc") || value["jsonrpc"] != "2.0") return std::nullopt;
  if (Has(value, "method")) {
    if (!value["method"].is_string()) return std::nullopt;
    if (!Has(value, "id")) return FrameKind::kNotification;
    return IsId(value["id"]) ? std::optional(FrameKind::kRequest) : std::nullopt;
  }
  if (!Has(value, "result")) {
    return Has(value, "error") ? std::optional(FrameKind::kError) : std::nullopt;
  }
  return Has(value, "error") && !value["error"].is_null() ? FrameKind::kError : FrameKind::kResult;
}

void CheckEnvelope(const Frame& frame, const Json& value) {
  UNDERSTUDY_CHECK(frame->kind == KindOf(value));
  UNDERSTUDY_CHECK(Holds(frame->id_text.text(), Member(value, "id")));
  UNDERSTUDY_CHECK(frame->id.valid() == IsId(Member(value, "id")));
  UNDERSTUDY_CHECK(Holds(frame->method_text.text(), Member(value, "method")));
  const bool failed = frame->kind == FrameKind::kError;
  const Json& body = Member(value, failed ? "error" : frame.is_response() ? "result" : "params");
  UNDERSTUDY_CHECK(Holds(frame->body.text(), body));

  const Json& parts = failed ? Absent() : body;
  const Json& name = Member(parts, "name");
  const bool names_tool = frame->method == Method::kToolsCall && name.is_string();
  UNDERSTUDY_CHECK(frame->tool == (names_tool ? name.get<std::string>() : ""));
  UNDERSTUDY_CHECK(Holds(frame->task.text(), Member(parts, "task")));
  UNDERSTUDY_CHECK(Holds(frame->is_error.text(), Member(parts, "isError")));
  UNDERSTUDY_CHECK(Holds(frame->result_type.text(), Member(parts, "resultType")));
  UNDERSTUDY_CHECK(Holds(frame->request_state.text(), Member(parts, "requestState")));
  UNDERSTUDY_CHECK(Holds(frame->input_responses.text(), Member(parts, "inputResponses")));
  const Json& meta = Member(parts, "_meta");
  UNDERSTUDY_CHECK(Holds(frame->meta.text(), meta));
  UNDERSTUDY_CHECK(Holds(frame->progress_token.text(), Member(meta, "progressToken")));
  UNDERSTUDY_CHECK(Holds(frame->version.text(), Member(meta, kVersionKey)));
  UNDERSTUDY_CHECK(Holds(frame->subscription.text(), Member(meta, kSubscriptionKey)));
}

void CheckContent(const Line& line, const Json& value) {
  const auto check_member = [](const auto& content, const Json& expected) {
    if (const auto* frame = std::get_if<Frame>(&content)) return CheckEnvelope(*frame, expected);
    UNDERSTUDY_CHECK(!KindOf(expected) && std::get<Malformed>(content).is_json);
  };
  if (!value.is_array() || value.empty() || value.size() > kMaxBatchMembers) {
    return check_member(line.content, value);
  }
  const auto& batch = std::get<Batch>(line.content);
  UNDERSTUDY_CHECK(batch.members.size() == value.size());
  for (size_t at = 0; at < value.size(); ++at) check_member(batch.members[at], value[at]);
}

// Had the line been too large, the core would have drawn the same conclusions from its outline.
void CheckOutline(Decoder& decoder, std::string_view text, const Frame& frame) {
  if (text.size() > FrameSkimmer::kMaxToken) return;
  Skimmer skimmer;
  skimmer.Feed(text);
  const Frame outline = std::get<Frame>(decoder.Decode(skimmer.Outline()).content);
  UNDERSTUDY_CHECK(outline->kind == frame->kind && outline->method == frame->method);
  UNDERSTUDY_CHECK(outline->id == frame->id);
  if (frame->kind == FrameKind::kRequest) UNDERSTUDY_CHECK(!outline->task == !frame->task);
  if (frame->kind != FrameKind::kResult) return;
  UNDERSTUDY_CHECK(outline->is_error.is_true() == frame->is_error.is_true());
  UNDERSTUDY_CHECK(outline->result_type.Spells("input_required") ==
                   frame->result_type.Spells("input_required"));
  UNDERSTUDY_CHECK(LeavesWorkOpen(outline) == LeavesWorkOpen(frame));
}

// Looks up and edits the first values of a document, in its text and in the oracle's tree alike.
class Tour {
 public:
  Tour(SharedText text, const Json& root) : text_(std::move(text)), root_(root) {}

  void Visit(JsonView view, const Json::json_pointer& place) {
    if (++visited_ > kMaxValuesVisited) return;
    const Json& value = root_.at(place);
    UNDERSTUDY_CHECK(Holds(view.text(), value));
    UNDERSTUDY_CHECK(JsonView(Trim(text_.view())).At(place.to_string()).text() == view.text());
    UNDERSTUDY_CHECK(view.is_number() == value.is_number());
    if (value.is_string()) {
      UNDERSTUDY_CHECK(value == Json(view.String()) && view.Spells(view.String()));
      const std::string_view unquoted = view.text().substr(1, view.text().size() - 2);
      UNDERSTUDY_CHECK(view.Spells(unquoted) == (unquoted == view.String()));
    }
    if (value.is_array()) VisitArray(view, place);
    if (value.is_object()) VisitObject(view, place);
  }

 private:
  void VisitArray(JsonView array, const Json::json_pointer& place) {
    const std::vector<JsonView> elements = array.Elements();
    UNDERSTUDY_CHECK(elements.size() == root_.at(place).size());
    Json edited = root_;
    edited[place].push_back(1);
    edited[place].push_back(2);
    Expect(Splice(text_).Append(array, "1").Append(array, "2"), edited);
    for (size_t at = 0; at < elements.size(); ++at) Visit(elements[at], place / at);
  }

  void VisitObject(JsonView object, const Json::json_pointer& place) {
    Json edited = root_;
    edited[place]["ttlMs"] = 0;
    Expect(Splice(text_).Set(object, "ttlMs", "0"), edited);
    for (const JsonMember& member : object.Members()) {
      if (visited_ >= kMaxValuesVisited) return;
      const std::string name = member.name.String();
      edited = root_;
      edited[place].erase(name);
      Expect(Splice(text_).Remove(object, name), edited);
      Visit(object[name], place / name);
    }
  }

  static void Expect(const Splice& splice, const Json& edited) {
    UNDERSTUDY_CHECK(Json::parse(splice.Apply().view()) == edited);
  }

  SharedText text_;
  const Json& root_;
  int visited_ = 0;
};

std::string Repaired(std::string_view text) {
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return RepairUtf8(text);
}

}  // namespace

std::vector<std::string> Seeds() {
  return {
      R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","task":{},)"
      R"("requestState":"s","inputResponses":{},"_meta":{"progressToken":1.10}}})",
      R"({"result":{"isError":true,"resultType":"complete","name":"b","ttlMs":5},"id":"\u00e9",)"
      R"("error":null,"jsonrpc":"2.0"})",
      R"({"jsonrpc":"2.0","id":1,"result":{"isError":true},"result":{"resultType":"task",)"
      R"("task":{"taskId":"a","status":"working"},"resultType":"input_required"}})",
      R"({"jsonrpc":"2.0","id":1,"result":{"task":{"taskId":"a","status":"working"}}})",
      R"( { "jsonrpc" : "2.0" , "id" : null , "error" : { "code" : -1e2 , "data" : [ ] } } )",
      R"({"jsonrpc":"2.0","m\u0065thod":"x","params":{"_meta":{)"
      R"("io.modelcontextprotocol/protocolVersion":"v","io.modelcontextprotocol/subscriptionId":2}}})",
      R"([{"jsonrpc":"2.0","method":"ping","id":123456789012345678901234567890},7,[],{"id":2}])",
      R"({"jsonrpc":"2.0","id":1e400,"result":["\ud83d","\ud83d\ude00",NaN]})",
      R"(Loading {"..."{"jsonrpc":"2.0","id":2,"result":{"a":"}\\\""}})",
      R"({"a":1,"a":{"~/":[false,"\n"]},"":0})",
      "\xEF\xBB\xBF\"caf\xC3\xA9 \xE9\"",
      std::string(kMaxDepth + 1, '[') + std::string(kMaxDepth + 1, ']'),
  };
}

void Exercise(std::string_view input) {
  const std::string text = Repaired(input);
  const std::optional<Json> value = AskOracle(text);
  for (const Decoder::Source source : {Decoder::Source::kClient, Decoder::Source::kWorker}) {
    Decoder decoder(source);
    const Line line = decoder.Decode(input);
    // Of a line that is too deep only the outline is kept, and that may be a torn one.
    if (Is<Oversize>(line.content) || (Is<Fragment>(line.content) && line.text.view() != text)) {
      const size_t openers = std::ranges::count(text, '[') + std::ranges::count(text, '{');
      UNDERSTUDY_CHECK(openers > kMaxDepth);
      continue;
    }
    UNDERSTUDY_CHECK(line.text.view() == text);
    UNDERSTUDY_CHECK(Is<Blank>(line.content) == Trim(text).empty());
    UNDERSTUDY_CHECK(decoder.Decode(text).content.index() == line.content.index());
    if (!value || Is<Blank>(line.content)) continue;

    // The spelling of a worker's scalars is not checked, so only a client's line must be refused.
    const bool strict = source == Decoder::Source::kClient;
    if (value->is_discarded()) {
      UNDERSTUDY_CHECK(!strict || !std::get<Malformed>(line.content).is_json);
      continue;
    }
    // A worker's response may lack a member.
    const bool is_mended = !strict && value->is_object() && Is<Batch, Fragment>(line.content);
    if (is_mended) {
      UNDERSTUDY_CHECK(!KindOf(*value) && !value->contains("method"));
      continue;
    }
    CheckContent(line, *value);
    if (const auto* frame = std::get_if<Frame>(&line.content)) CheckOutline(decoder, text, *frame);
    if (strict)
      Tour(line.text, *value).Visit(JsonView(Trim(line.text.view())), Json::json_pointer());
  }
}

}  // namespace understudy::fuzz
