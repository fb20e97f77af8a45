#include "core/wire/line_splitter.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace understudy {
namespace {

using testing::ElementsAre;

std::vector<std::string> Split(std::string_view stream, size_t piece, ByteCount limit) {
  LineSplitter splitter(limit);
  std::vector<std::string> lines;
  const auto keep = [&](const RawLine& line) {
    lines.push_back((line.oversize ? "oversize " : "") + std::string(line.bytes.view()));
  };
  while (!stream.empty()) {
    const std::span<char> space = splitter.Space();
    const size_t count = stream.copy(space.data(), std::min(piece, space.size()));
    stream.remove_prefix(count);
    splitter.Commit(count);
    while (const auto line = splitter.Next()) keep(*line);
  }
  if (const auto line = splitter.Finish()) keep(*line);
  return lines;
}

TEST(LineSplitter, CutsTheSameLinesWhereverReadsEnd) {
  for (size_t piece = 1; piece < 20; ++piece) {
    EXPECT_THAT(Split("one\r\n\nfour\r\nlast", piece, {4}), ElementsAre("one", "", "four", "last"));
  }
}

TEST(LineSplitter, KeepsWhatFollowsALargeLine) {
  const std::string large(300'000, 'x');
  EXPECT_THAT(Split("a\n" + large + "\nb\n" + large + "\n", 1U << 20U, Mebibytes(1)),
              ElementsAre("a", large, "b", large));
}

TEST(LineSplitter, FindsTheIdAtTheEndOfAnOversizeLine) {
  const std::string line = R"({"result":{"id":1,"text":"\"id\":2,)" + std::string(200'000, 'x') +
                           R"(\\"},"jsonrpc":"2.0", "id" : "a b"})";
  for (const size_t piece : {size_t{7}, size_t{1} << 20U}) {
    EXPECT_THAT(Split(line + "\nnext\n", piece, {100}),
                ElementsAre(R"(oversize {"jsonrpc":"2.0","id":"a b","result":{}})", "next"));
  }
}

}  // namespace
}  // namespace understudy
