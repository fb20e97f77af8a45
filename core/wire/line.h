// What one line from the client or a worker turned out to be.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/json/bytes.h"
#include "core/wire/frame.h"

namespace understudy {

inline constexpr size_t kMaxDepth = 1000;
inline constexpr size_t kMaxBatchMembers = 4096;

struct Blank {};

// Text that is not JSON, or JSON that is not JSON-RPC.
struct Malformed {
  bool is_json = false;
  std::string id_text;  // If it looked like a request with a usable id.
};

// Whether text that is not JSON looks like a frame that was cut short, as by a crash.
inline bool IsTornFrame(std::string_view text) {
  return text.starts_with('{') &&
         (text.find(R"("jsonrpc")") != std::string_view::npos || text.starts_with(R"({"result")") ||
          (text.starts_with(R"({"id")") && text.find(R"("result":)") != std::string_view::npos));
}

// Whether it looks like a line of JSON that was spread over several, or like the rest of a frame
// that a log line has cut.
bool IsPieceOfJson(std::string_view text);

// Also the frames that a worker has put on one line, between white space or terminal escapes; and
// its response that lacked only the member "jsonrpc".
struct Batch {
  std::vector<std::variant<Frame, Malformed>> members;
  std::string trailer = {};  // Other text, after a response.
  bool mended = false;       // It is the response that lacked "jsonrpc".

  // The members that are not malformed.
  std::vector<Frame> Frames() const;
};

// A response that follows other text on a worker's line. It may be an answer, or a log's quotation.
struct Glued {
  size_t prefix_size;
  Frame response;
};

// What is left of a worker's response that was cut, or has no outcome.
struct Fragment {
  RequestId id;  // If that is left too.
};

// A line that is too long or too deep. An outline has a frame's id, method and outcome, and no
// payload.
struct Oversize {
  std::variant<std::monostate, Frame, Batch> outline;  // Nothing, if the line was neither.

  // Of its one frame, or of each frame of its batch.
  std::vector<Frame> Outlines() const;
};

struct Line {
  // Decoding this again gives the same content. Of an oversize line, only the outline is left.
  SharedText text;
  std::variant<Blank, Frame, Batch, Malformed, Glued, Fragment, Oversize> content;
};

// A line as the splitter cut it, without its newline.
struct RawLine {
  ByteBuffer bytes;
  bool oversize = false;  // Then `bytes` is the outline.
};

// Of a frame or a batch; none of anything else.
std::vector<Frame> FramesIn(const Line& line);

}  // namespace understudy
