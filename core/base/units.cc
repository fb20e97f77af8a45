#include "core/base/units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy {
namespace {

struct Unit {
  std::string_view suffix;
  uint64_t factor;
};

// Spelling takes the first that fits, so those after the unit 1 are only read.
constexpr auto kTimeUnits = std::to_array<Unit>({{"h", 3'600'000'000},
                                                 {"m", 60'000'000},
                                                 {"s", 1'000'000},
                                                 {"ms", 1'000},
                                                 {"us", 1},
                                                 {"d", 86'400'000'000}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"GiB", 1U << 30U},
                                                 {"MiB", 1U << 20U},
                                                 {"KiB", 1U << 10U},
                                                 {"B", 1},
                                                 {"", 1},
                                                 {"GB", 1'000'000'000},
                                                 {"MB", 1'000'000},
                                                 {"KB", 1'000},
                                                 {"G", 1U << 30U},
                                                 {"M", 1U << 20U},
                                                 {"K", 1U << 10U},
                                                 {"Gi", 1U << 30U},
                                                 {"Mi", 1U << 20U},
                                                 {"Ki", 1U << 10U}});

std::optional<uint64_t> ParseQuantity(std::string_view text, std::span<const Unit> units,
                                      double most, bool any_case) {
  text = Trim(text);
  double amount = 0;
  const char* const end = text.data() + text.size();
  const auto number = std::from_chars(text.data(), end, amount, std::chars_format::fixed);
  if (number.ec != std::errc() || !(amount >= 0)) return std::nullopt;
  const std::string_view suffix = Trim({number.ptr, end});
  if (amount == 0 && suffix.empty()) return 0;
  for (const Unit& unit : units) {
    const double total = amount * static_cast<double>(unit.factor);
    const bool matches = any_case ? Lower(suffix) == Lower(unit.suffix) : suffix == unit.suffix;
    if (matches && total <= most) return std::llround(total);
  }
  return std::nullopt;
}

std::string SpellQuantity(uint64_t amount, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    if (amount != 0 && amount % unit.factor == 0) return Cat(amount / unit.factor, unit.suffix);
  }
  return "0";
}

}  // namespace

std::optional<Duration> ParseDuration(std::string_view text) {
  // 1M could as well be a month.
  const auto micros =
      ParseQuantity(text, kTimeUnits, Duration(366 * 24h).count(), /*any_case=*/false);
  if (!micros) return std::nullopt;
  return Duration(*micros);
}

std::optional<ByteCount> ParseSize(std::string_view text) {
  const auto bytes = ParseQuantity(text, kSizeUnits, Mebibytes(1U << 20U).value, /*any_case=*/true);
  if (!bytes) return std::nullopt;
  return ByteCount{*bytes};
}

std::string Spell(Duration duration) { return SpellQuantity(duration.count(), kTimeUnits); }

std::string Spell(ByteCount size) { return SpellQuantity(size.value, kSizeUnits); }

}  // namespace understudy
