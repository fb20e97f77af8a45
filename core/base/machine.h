// A variant of phases that can change only along the moves in a table.
//
// Each phase is a struct with a `kName`, and holds the data that is valid in it. A move that is not
// in the table is a bug of ours. docs/architecture.md draws the tables, and a test compares the
// two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <variant>

#include "core/base/check.h"
#include "core/base/variants.h"

namespace understudy {

struct Move {
  std::string_view from;
  std::string_view to;
};

// As the start of a move, it stands for every phase.
struct AnyPhase {
  static constexpr std::string_view kName = "Any";
};

template <typename From, typename To>
inline constexpr Move kMove{From::kName, To::kName};

// It begins in the first of `Phases`.
template <const auto& kMoves, typename... Phases>
class Machine {
 public:
  using Phase = std::variant<Phases...>;

  const Phase& phase() const { return phase_; }

  template <typename... Some>
  bool in() const {
    return Is<Some...>(phase_);
  }

  // The data of the present phase, if it is that one.
  template <typename One>
  const One* get() const {
    return std::get_if<One>(&phase_);
  }
  template <typename One>
  One* get() {
    return std::get_if<One>(&phase_);
  }

  template <typename Next>
  void MoveTo(Next next) {
    const std::string_view from = std::visit([](const auto& now) { return now.kName; }, phase_);
    UNDERSTUDY_CHECK(from != Next::kName && std::ranges::any_of(kMoves, [&](Move move) {
                       return move.to == Next::kName &&
                              (move.from == from || move.from == AnyPhase::kName);
                     }));
    phase_ = std::move(next);
    ++moves_;
  }

  uint64_t moves() const { return moves_; }

  void Carry(auto& field) { field("phase", phase_); }

  bool operator==(const Machine& other) const {
    return phase_.index() == other.phase_.index() &&
           std::visit(
               [&]<typename One>(const One& ours) { return ours == *other.template get<One>(); },
               phase_);
  }

 private:
  Phase phase_;
  uint64_t moves_ = 0;
};

}  // namespace understudy
