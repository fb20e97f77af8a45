// Text for people: aligned columns, short durations, and colour where it is wanted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/units.h"

namespace understudy {

enum class Tone { kPlain, kHeading, kGood, kBusy, kBad };

// `text` with control characters escaped; coloured if stdout is a terminal and NO_COLOR is not set.
std::string Paint(std::string_view text, Tone tone);

// With spaces up to `width`, and at least one.
std::string Padded(std::string text, size_t width);

// Such as "0.4ms", "120ms", "3.2s", "5m12s" or "2d3h".
std::string SpellRoughly(double seconds);
// Such as "840KiB", "52MiB" or "1.3GiB"; empty for 0.
std::string SpellRoughly(ByteCount size);

class Table {
 public:
  struct Cell {
    Cell(std::string text, Tone tone = Tone::kPlain) : text(std::move(text)), tone(tone) {}
    Cell(const char* text) : Cell(std::string(text)) {}

    std::string text;
    Tone tone;
  };

  Table() = default;
  explicit Table(const std::vector<std::string>& headings);

  // An empty cell shows as a dash.
  void Add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }

  std::string Render() const;

 private:
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace understudy
