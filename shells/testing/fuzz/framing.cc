// However a stream is cut into reads, the splitter gives the lines of a model that sees it whole.
#include <algorithm>
#include <array>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/wire/line_splitter.h"
#include "shells/testing/fuzz/choices.h"
#include "shells/testing/fuzz/target.h"

namespace understudy::fuzz {
namespace {

// Lines that outgrow a read take another path, so one byte of input can stand for a long run.
constexpr char kRunMarker = '\xFF';
constexpr size_t kRunLength = size_t{32} * 1024 - 1;
constexpr size_t kMaxRuns = 5;

// After so many, reads take all that they can, or a long stream would take seconds.
constexpr size_t kMaxShortReads = 128;

struct CutLine {
  std::string bytes;
  bool oversize;

  bool operator==(const CutLine&) const = default;
};

size_t ChooseSize(Choices& choices) {
  const size_t base = choices.Among<size_t>({0, 0, kRunLength - 8, 2 * kRunLength - 8, 1 << 20});
  return base + 1 + choices.Byte();
}

std::string ExpandRuns(std::string_view text) {
  std::string stream;
  size_t runs = 0;
  for (const char byte : text) {
    const bool is_run = byte == kRunMarker && ++runs <= kMaxRuns;
    stream.append(is_run ? kRunLength : 1, byte);
  }
  return stream;
}

std::vector<CutLine> ModelLines(std::string_view stream, size_t limit) {
  std::vector<CutLine> lines;
  for (std::string_view line : Lines(stream)) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.size() <= limit) {
      lines.push_back({std::string(line), false});
      continue;
    }
    Skimmer skimmer;
    skimmer.Feed(line);
    lines.push_back({skimmer.Outline(), true});
  }
  return lines;
}

std::vector<CutLine> SplitLines(std::string_view stream, size_t limit,
                                std::span<const size_t> read_sizes) {
  LineSplitter splitter(ByteCount{limit});
  std::vector<CutLine> lines;
  const auto keep = [&](const std::optional<RawLine>& line) {
    if (line) lines.push_back({std::string(line->bytes.view()), line->oversize});
    return line.has_value();
  };
  for (size_t reads = 0; !stream.empty(); ++reads) {
    const std::span<char> space = splitter.Space();
    UNDERSTUDY_CHECK(!space.empty());
    const size_t wanted =
        reads < kMaxShortReads ? read_sizes[reads % read_sizes.size()] : space.size();
    const size_t count = stream.copy(space.data(), std::min(wanted, space.size()));
    stream.remove_prefix(count);
    splitter.Commit(count);
    while (keep(splitter.Next())) {
    }
  }
  keep(splitter.Finish());
  return lines;
}

}  // namespace

std::vector<std::string> Seeds() {
  // A header is the limit and three read sizes, in two bytes each.
  const std::string byte_by_byte("\0\x28\0\0\0\0\0\0", 8);
  const std::string tight("\0\x02\0\x03\0\0\0\x07", 8);
  const std::string roomy("\x04\0\x03\x09\x04\0\0\x05", 8);
  const std::string limit_of_two_runs("\x03\x09\x02\0\x03\x08\0\0", 8);
  return {
      byte_by_byte +
          "one\r\n\n"
          R"({"params":{"task":{},"a":"\"}"},"method":"m","id":7})"
          "\nend",
      byte_by_byte + R"(noise [{"jsonrpc":"2.0","id":"a","result":[1,2,3,4,5,6]}])"
                     "\r\n",
      tight + "abc\r\nabcd\nabc\r\r\n\r\nabc\r",
      roomy + "\xFF\xFF\xFF\r\nshort\n\xFF\xFF\xFF",
      limit_of_two_runs + "\xFF\xFFxy\r\n{\"result\":\"\xFF\xFF\xFF\",\"id\":1}\n",
  };
}

void Exercise(std::string_view input) {
  Choices choices(input);
  const size_t limit = ChooseSize(choices);
  const std::array read_sizes{ChooseSize(choices), ChooseSize(choices), ChooseSize(choices)};
  const std::string stream = ExpandRuns(choices.rest());
  UNDERSTUDY_CHECK(SplitLines(stream, limit, read_sizes) == ModelLines(stream, limit));
}

}  // namespace understudy::fuzz
