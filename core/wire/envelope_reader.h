// Checks a line's grammar, and notes where its parts lie.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/wire/frame.h"

namespace understudy {

struct Reading {
  enum class Verdict { kFrame, kArray, kNotJsonRpc, kNotJson, kNotUtf8, kTooDeep };

  Verdict verdict;
  // Complete for kFrame. For kNotJsonRpc it holds the id of what may have been meant as a request.
  Envelope envelope = {};
  std::vector<JsonView> elements = {};  // Of an array: up to one more than a batch may have.
};

class EnvelopeReader {
 public:
  // A lenient reader checks structure but not the spelling of scalars: it lets Python's NaN pass,
  // and need not look inside a long string.
  explicit EnvelopeReader(bool strict);
  ~EnvelopeReader();

  // `text` must be that of a sealed ByteBuffer.
  Reading Read(std::string_view text);

 private:
  struct Parser;

  bool strict_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace understudy
