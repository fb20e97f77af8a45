// Random numbers that are the same on every machine. The standard distributions are not.
//
// Draw at most once in any argument list or arithmetic expression: compilers evaluate those in
// different orders.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "core/base/units.h"

namespace understudy::sim {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // SplitMix64.
  uint64_t Next() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
    return mixed ^ (mixed >> 31U);
  }

  uint64_t Below(uint64_t limit) { return Next() % limit; }
  bool Percent(uint64_t chance) { return Below(100) < chance; }

  Duration UpTo(Duration limit) {
    return Duration(static_cast<int64_t>(Below(static_cast<uint64_t>(limit.count()) + 1)));
  }

  template <typename Value>
  Value OneOf(std::initializer_list<Value> values) {
    return values.begin()[Below(values.size())];
  }

  template <typename Container>
  const auto& From(const Container& values) {
    return values[Below(values.size())];
  }

 private:
  uint64_t state_;
};

}  // namespace understudy::sim
