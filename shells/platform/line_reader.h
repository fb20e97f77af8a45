// Reads a non-blocking descriptor, one system call at a time, and hands on what is whole.
#pragma once

#include <functional>
#include <string>

#include "core/wire/decoder.h"
#include "core/wire/line_splitter.h"

namespace understudy {

enum class ReadResult {
  kSome,
  kFull,  // It took as much as a pipe holds by default, so a larger pipe would save turns.
  kNothing,
  kEnd,  // Or an error, which is as final.
};

// Of frames.
class LineReader {
 public:
  LineReader(Decoder::Source source, ByteCount max_frame)
      : splitter_(max_frame), decoder_(source) {}

  // Call Next() until it is empty before reading again.
  ReadResult Read(int descriptor);

  // After the end of the stream, this gives a last line that lacks its newline too.
  std::optional<RawLine> Next();

  // Apart from Next(), so that a line is built where it will stay.
  Line Decode(RawLine&& raw) { return decoder_.Decode(std::move(raw)); }

  // Treats what has been read as the whole stream.
  void End() { ended_ = true; }
  // The start of the next line, unless that is over the limit and only skimmed.
  std::string unused() const { return std::string(splitter_.unused().value_or("")); }
  bool is_skimming() const { return !splitter_.unused(); }
  void Preload(std::string_view unused) { splitter_.Preload(unused); }

  ByteCount bytes_read() const { return bytes_read_; }

 private:
  ByteCount bytes_read_;
  LineSplitter splitter_;
  Decoder decoder_;
  bool ended_ = false;
};

// Of text for people. A line that is very long, or never ends, is broken.
class TextReader {
 public:
  ReadResult Read(int descriptor);

  // The whole lines read so far, each with its newline; with `all`, an unfinished one too.
  std::string Take(bool all);

  // The bytes of the last read as they came, but for half a character at their end, which comes
  // with the next.
  std::string TakeFresh(bool all);
  const std::string& unused() const { return pending_; }
  void Preload(const std::string& unused);

  ByteCount bytes_read() const { return bytes_read_; }

 private:
  ByteCount bytes_read_;
  std::string pending_;
  std::string fresh_;
  std::string half_character_;
};

}  // namespace understudy
