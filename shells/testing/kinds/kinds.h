// Walks the variant of events, so that a test fails until it has learned a new one.
#pragma once

#include <bitset>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "core/event.h"

namespace understudy::kinds {

inline constexpr size_t kCount = std::variant_size_v<Event::What>;

inline std::vector<Event::What> OneOfEach() {
  return []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::vector{Event::What(std::in_place_index<kIndex>)...};
  }
  (std::make_index_sequence<kCount>());
}

// Of the whole process.
inline std::bitset<kCount> seen;

inline void Note(const Event& event) { seen.set(event.what.index()); }

// The names of their types, as the compiler spells them.
inline std::string NeverSeen() {
  std::string names;
  for (const Event::What& what : OneOfEach()) {
    if (!seen[what.index()])
      names +=
          std::visit([](const auto& kind) { return typeid(kind).name(); }, what) + std::string(" ");
  }
  return names;
}

}  // namespace understudy::kinds
