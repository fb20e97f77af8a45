// Walks the variant of events, so that a test fails until it has learned a new one.
#pragma once

#include <cxxabi.h>

#include <bitset>
#include <cstdlib>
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

// Empty if all have been. `place` is where one is taught.
inline std::string NeverSeen(const std::string& place) {
  std::string complaints;
  for (const Event::What& what : OneOfEach()) {
    if (seen[what.index()]) continue;
    const char* type = std::visit([](const auto& kind) { return typeid(kind).name(); }, what);
    char* name = abi::__cxa_demangle(type, nullptr, nullptr, nullptr);
    complaints += "Nothing in " + place + " causes " + name + "; see CONTRIBUTING.md. ";
    std::free(name);
  }
  return complaints;
}

}  // namespace understudy::kinds
