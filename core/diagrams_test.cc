// The diagrams in docs/architecture.md show the machines' tables, whole.

#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <span>

#include "core/base/text.h"
#include "core/calls/call.h"
#include "core/rollover/rollover.h"
#include "core/rollover/upgrade.h"
#include "core/session/closing.h"
#include "core/workers/candidate.h"
#include "core/workers/service.h"

namespace understudy {
namespace {

// The arrows of the diagram that has the comment "%% `machine`", but for its start and end.
std::set<std::string> Drawn(std::string_view machine) {
  std::ifstream page("docs/architecture.md");
  std::set<std::string> arrows;
  bool inside = false;
  for (std::string line; std::getline(page, line);) {
    inside = Trim(line) == Cat("%% ", machine) || (inside && line != "```");
    if (inside && line.find("-->") != std::string::npos && line.find("[*]") == std::string::npos)
      arrows.emplace(Trim(std::string_view(line).substr(0, line.find(':'))));
  }
  return arrows;
}

std::set<std::string> Arrows(std::span<const Move> moves) {
  std::set<std::string> arrows;
  for (const Move move : moves) arrows.insert(Cat(move.from, " --> ", move.to));
  return arrows;
}

TEST(DiagramsTest, Service) { EXPECT_EQ(Drawn("Service"), Arrows(service::kMoves)); }
TEST(DiagramsTest, Candidate) { EXPECT_EQ(Drawn("Candidate"), Arrows(stage::kMoves)); }
TEST(DiagramsTest, Rollover) { EXPECT_EQ(Drawn("Rollover"), Arrows(rollover::kMoves)); }
TEST(DiagramsTest, Closing) { EXPECT_EQ(Drawn("Closing"), Arrows(closing::kMoves)); }
TEST(DiagramsTest, Upgrade) { EXPECT_EQ(Drawn("Upgrade"), Arrows(upgrade::kMoves)); }
TEST(DiagramsTest, Call) { EXPECT_EQ(Drawn("Call"), Arrows(life::kMoves)); }

}  // namespace
}  // namespace understudy
