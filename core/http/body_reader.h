// Cuts an HTTP body into lines, as a pipe would have carried them: one for a JSON body, and one for
// each message of an event stream. It holds at most one line's limit.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/units.h"
#include "core/wire/line_splitter.h"

namespace understudy {

class BodyReader {
 public:
  enum class Format { kJson, kEvents };

  BodyReader(Format format, ByteCount max_frame) : format_(format), splitter_(max_frame) {}

  // Takes pieces of any size.
  std::vector<RawLine> Feed(std::string_view piece);
  // The body has ended in order.
  std::vector<RawLine> Finish();

  // Of the last whole event that had one.
  const std::optional<std::string>& last_event_id() const { return last_event_id_; }
  // How long the server wants us to wait before we resume.
  std::optional<Duration> retry() const { return retry_; }

 private:
  void OnLinePiece(std::string_view piece);
  void OnLineEnd();
  void AddData(std::string_view data);
  void EndMessage();

  Format format_;
  LineSplitter splitter_;
  std::vector<RawLine> lines_;
  std::string field_;  // The start of the line, unless that is data.
  bool in_data_ = false;
  bool data_begins_ = false;  // One space is not part of it.
  bool has_data_ = false;
  bool after_return_ = false;
  bool is_message_ = true;
  std::optional<std::string> event_id_;
  std::optional<std::string> last_event_id_;
  std::optional<Duration> retry_;
};

}  // namespace understudy
