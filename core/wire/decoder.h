// Turns a raw line into a Line, making the repairs that lose nothing.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "core/wire/line.h"

namespace understudy {

class EnvelopeReader;

// Strips byte order marks, replaces bytes that are not UTF-8, and splits batches. The result
// depends on the line alone: a decoder holds only scratch space.
class Decoder {
 public:
  // A client's line must be strict JSON, since we answer for the server if it is not. Of a worker's
  // line only the structure is checked: whether NaN is acceptable is for the client to say.
  enum class Source { kClient, kWorker };

  explicit Decoder(Source source);
  ~Decoder();

  Line Decode(RawLine raw);
  Line Decode(std::string_view text) { return Decode(RawLine{ByteBuffer(text)}); }

 private:
  enum class Nesting { kWholeLine, kPart };
  using Content = decltype(Line::content);

  Line DecodeBytes(ByteBuffer bytes, Nesting nesting);
  Line DecodeOutline(ByteBuffer outline);
  Batch DecodeBatch(const std::vector<JsonView>& elements);
  std::optional<Batch> FindWholeFrames(std::string_view text);
  std::optional<Glued> FindGluedResponse(std::string_view text);
  std::optional<Glued> GluedAt(std::string_view text, size_t start, size_t length);
  std::optional<Content> MendResponse(const SharedText& text);

  Source source_;
  std::unique_ptr<EnvelopeReader> reader_;
};

// `text` is a frame that we composed or edited, and is no deeper than one that was accepted.
Frame Reread(const SharedText& text);

}  // namespace understudy
