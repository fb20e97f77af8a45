#include "shells/cli/table.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cwchar>

#include "core/base/text.h"
#include "shells/platform/environment.h"

namespace understudy {
namespace {

bool WantsColour() {
  return OwnVariable("NO_COLOR").empty() && OwnVariable("TERM") != "dumb" &&
         isatty(STDOUT_FILENO) != 0;
}

std::string_view Shown(const Table::Cell& cell) {
  return cell.text.empty() ? std::string_view("-") : cell.text;
}

size_t WidthOf(const Table::Cell& cell) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const std::string text = Printable(Shown(cell));
  const locale_t usual = uselocale(utf8);
  std::wstring wide(text.size(), L'\0');
  wide.resize(std::min(std::mbstowcs(wide.data(), text.c_str(), wide.size()), wide.size()));
  size_t width = 0;
  for (const wchar_t character : wide) width += std::abs(wcwidth(character));
  uselocale(usual);
  return width;
}

std::string Tenths(double value) {
  const int64_t tenths = std::llround(value * 10);
  return tenths >= 100 ? Cat(std::llround(value)) : Cat(tenths / 10, ".", tenths % 10);
}

}  // namespace

std::string Paint(std::string_view text, Tone tone) {
  constexpr std::array<std::string_view, 5> kCodes{"", "1", "32", "33", "31"};
  if (tone == Tone::kPlain || !WantsColour()) return Printable(text);
  return Cat("\x1b[", kCodes[static_cast<size_t>(tone)], "m", Printable(text), "\x1b[0m");
}

std::string Padded(std::string text, size_t width) {
  text.resize(std::max(text.size() + 1, width), ' ');
  return text;
}

std::string SpellRoughly(ByteCount size) {
  if (size.value == 0) return {};
  if (size < Mebibytes(1)) return Cat(size.value / Kibibytes(1).value, "KiB");
  if (size < Mebibytes(1024)) return Cat(size.value / Mebibytes(1).value, "MiB");
  const uint64_t tenths = size.value * 10 / Mebibytes(1024).value;
  return Cat(tenths / 10, ".", tenths % 10, "GiB");
}

std::string SpellRoughly(double seconds) {
  if (seconds < 1) return Tenths(seconds * 1000) + "ms";
  if (seconds < 60) return Tenths(seconds) + "s";
  const auto minutes = static_cast<int64_t>(seconds / 60);
  if (minutes < 60) return Cat(minutes, "m", static_cast<int64_t>(seconds) % 60, "s");
  const int64_t hours = minutes / 60;
  return hours < 24 ? Cat(hours, "h", minutes % 60, "m") : Cat(hours / 24, "d", hours % 24, "h");
}

Table::Table(const std::vector<std::string>& headings) {
  std::vector<Cell>& row = rows_.emplace_back();
  for (const std::string& heading : headings) row.emplace_back(heading, Tone::kHeading);
}

std::string Table::Render() const {
  std::vector<size_t> widths;
  for (const std::vector<Cell>& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], WidthOf(row[i]));
  }
  std::string text;
  for (const std::vector<Cell>& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += Paint(Shown(row[i]), row[i].tone);
      text += i + 1 < row.size() ? std::string(widths[i] + 2 - WidthOf(row[i]), ' ') : "\n";
    }
  }
  return text;
}

}  // namespace understudy
