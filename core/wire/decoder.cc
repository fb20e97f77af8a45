#include "core/wire/decoder.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/base/words.h"
#include "core/json/splice.h"
#include "core/json/string_tracker.h"
#include "core/wire/envelope_reader.h"
#include "core/wire/frame_skimmer.h"
#include "core/wire/skimmer.h"

namespace understudy {
namespace {

using Verdict = Reading::Verdict;

// Where the object that ends `text` begins. The search runs backwards, because what comes before
// the object may hold any braces and quotes.
std::optional<size_t> StartOfLastObject(std::string_view text) {
  if (!Trim(text).ends_with('}')) return std::nullopt;
  int64_t depth = 0;
  bool in_string = false;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == '"') {
      size_t backslashes = 0;
      while (backslashes < at && text[at - backslashes - 1] == '\\') ++backslashes;
      if (backslashes % 2 == 0) in_string = !in_string;
    } else if (!in_string && text[at] == '}') {
      ++depth;
    } else if (!in_string && text[at] == '{' && --depth == 0) {
      return at;
    }
  }
  return std::nullopt;
}

// The length of the object that starts `text`; 0 if there is none, or it does not end.
size_t LengthOfFirstObject(std::string_view text) {
  if (!text.starts_with('{')) return 0;
  StringTracker string;
  int64_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    string.Feed(text[at]);
    if (string.inside()) continue;
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
  }
  return 0;
}

std::string_view SkipPadding(std::string_view text) {
  for (text = Trim(text);; text = Trim(text)) {
    const size_t padding =
        text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : EscapeLength(text);
    if (padding == 0) return text;
    text.remove_prefix(padding);
  }
}

std::optional<Fragment> FindFragment(std::string_view text) {
  if (!IsTornFrame(text)) return std::nullopt;
  FrameSkimmer skimmer;
  skimmer.Feed(text);
  const std::string outline = skimmer.Outline();
  if (JsonView(outline)["method"]) return std::nullopt;
  const JsonView id = JsonView(outline)["id"];
  // Without an outcome, it may as well be part of a notification, or a log of a request.
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (!has(R"("result")") && !has(R"("error")") && (!id || has(R"("params")"))) return std::nullopt;
  return Fragment{RequestId(id)};
}

}  // namespace

Decoder::Decoder(Source source)
    : source_(source), reader_(std::make_unique<EnvelopeReader>(source == Source::kClient)) {}

Decoder::~Decoder() = default;

Line Decoder::Decode(RawLine raw) {
  if (raw.oversize) return DecodeOutline(std::move(raw.bytes));
  std::string_view text = raw.bytes.view();
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  raw.bytes.DropFront(raw.bytes.size() - text.size());
  return DecodeBytes(std::move(raw.bytes), Nesting::kWholeLine);
}

Line Decoder::DecodeBytes(ByteBuffer bytes, Nesting nesting) {
  bytes.Seal();
  const std::string_view text = bytes.view();
  Reading reading = reader_->Read(text);
  auto data = std::make_shared<const Frame::Data>(std::move(bytes), std::move(reading.envelope));
  SharedText shared(data, text);
  if (reading.verdict == Verdict::kFrame) return {std::move(shared), Frame(std::move(data))};
  if (Trim(text).empty()) return {std::move(shared), Blank{}};

  const bool whole_line = nesting == Nesting::kWholeLine;
  Malformed malformed{.is_json = true, .id_text = {}};
  switch (reading.verdict) {
    case Verdict::kFrame:
      break;
    case Verdict::kNotUtf8:
      return DecodeBytes(ByteBuffer(RepairUtf8(text)), nesting);
    case Verdict::kTooDeep: {
      Skimmer skimmer;
      skimmer.Feed(text);
      return DecodeOutline(ByteBuffer(skimmer.Outline()));
    }
    case Verdict::kArray:
      if (whole_line && !reading.elements.empty() && reading.elements.size() <= kMaxBatchMembers) {
        return {std::move(shared), DecodeBatch(reading.elements)};
      }
      break;
    case Verdict::kNotJsonRpc:
      if (whole_line && source_ == Source::kWorker) {
        if (auto mended = MendResponse(shared)) return {std::move(shared), std::move(*mended)};
      }
      if (data->envelope.kind == FrameKind::kRequest && data->envelope.id.valid()) {
        malformed.id_text = data->envelope.id_text.text();
      }
      break;
    case Verdict::kNotJson:
      malformed.is_json = false;
      if (whole_line && source_ == Source::kWorker) {
        if (auto frames = FindWholeFrames(text)) return {std::move(shared), std::move(*frames)};
        if (auto glued = FindGluedResponse(text)) return {std::move(shared), std::move(*glued)};
        if (auto fragment = FindFragment(text)) return {std::move(shared), std::move(*fragment)};
      }
      break;
  }
  return {std::move(shared), std::move(malformed)};
}

Line Decoder::DecodeOutline(ByteBuffer outline) {
  Line line = DecodeBytes(std::move(outline), Nesting::kWholeLine);
  if (Is<Fragment>(line.content)) return line;
  Oversize oversize;
  if (const auto* frame = std::get_if<Frame>(&line.content)) oversize.outline = *frame;
  if (auto* batch = std::get_if<Batch>(&line.content)) oversize.outline = std::move(*batch);
  return {std::move(line.text), std::move(oversize)};
}

Batch Decoder::DecodeBatch(const std::vector<JsonView>& elements) {
  Batch batch;
  for (const JsonView element : elements) {
    const Line member = DecodeBytes(ByteBuffer(element.text()), Nesting::kPart);
    if (const auto* frame = std::get_if<Frame>(&member.content)) {
      batch.members.emplace_back(*frame);
    } else if (const auto* malformed = std::get_if<Malformed>(&member.content)) {
      batch.members.emplace_back(*malformed);
    }
  }
  return batch;
}

std::optional<Batch> Decoder::FindWholeFrames(std::string_view text) {
  Batch batch;
  for (text = SkipPadding(text); !text.empty(); text = SkipPadding(text)) {
    const size_t length = LengthOfFirstObject(text);
    const Line object = DecodeBytes(ByteBuffer(text.substr(0, length)), Nesting::kPart);
    const auto* frame = std::get_if<Frame>(&object.content);
    if (frame == nullptr || batch.members.size() == kMaxBatchMembers) break;
    batch.members.emplace_back(*frame);
    text.remove_prefix(length);
  }
  // A request or a notification with text after it is more likely a log of the server's input.
  if (batch.members.empty() ||
      (!text.empty() && !std::get<Frame>(batch.members.back()).is_response()))
    return std::nullopt;
  batch.trailer = text;
  return batch;
}

std::optional<Glued> Decoder::FindGluedResponse(std::string_view text) {
  if (const std::optional<size_t> start = StartOfLastObject(text)) {
    if (auto glued = GluedAt(text, *start, text.size())) return glued;
  }
  const size_t start = std::min({text.find(R"({"jsonrpc")"), text.find(R"({"result")"),
                                 text.find(R"({"error")"), text.find(R"({"id")")});
  if (start == std::string_view::npos) return std::nullopt;
  return GluedAt(text, start, LengthOfFirstObject(text.substr(start)));
}

std::optional<Glued> Decoder::GluedAt(std::string_view text, size_t start, size_t length) {
  const Line part = DecodeBytes(ByteBuffer(text.substr(start, length)), Nesting::kPart);
  const auto* frame = std::get_if<Frame>(&part.content);
  if (start == 0 || frame == nullptr || !frame->is_response()) return std::nullopt;
  return Glued{start, *frame};
}

// A log in JSON has other members as well.
std::optional<Decoder::Content> Decoder::MendResponse(const SharedText& text) {
  const JsonView root(Trim(text.view()));
  const bool claims_to_answer = root["jsonrpc"] && root["id"] && !root["method"] && !root["params"];
  for (const JsonMember& member : root.Members()) {
    if (!claims_to_answer && !IsAmong(member.name.String(), {"jsonrpc", "id", "result", "error"}))
      return std::nullopt;
  }
  const RequestId id(root["id"]);
  if (!id.valid() || !(root["result"].is_object() || root["error"].is_object()))
    return root["jsonrpc"] ? std::optional(Fragment{id}) : std::nullopt;
  const SharedText mended = Splice(text).Set(root, "jsonrpc", R"("2.0")").Apply();
  Batch batch = DecodeBatch({JsonView(mended.view())});
  batch.mended = true;
  return batch;
}

Frame Reread(const SharedText& text) {
  return std::get<Frame>(Decoder(Decoder::Source::kWorker).Decode(text.view()).content);
}

}  // namespace understudy
