// Short ways to ask which alternative a std::variant holds.
#pragma once

#include <type_traits>
#include <utility>
#include <variant>

namespace understudy {

template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <typename... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

// Calls the handler that takes the alternative held. An alternative without one does not compile.
template <typename Variant, typename... Handlers>
decltype(auto) Match(Variant&& variant, Handlers... handlers) {
  return std::visit(Overloaded{std::move(handlers)...}, std::forward<Variant>(variant));
}

template <typename... Alternatives, typename Variant>
bool Is(const Variant& variant) {
  return (std::holds_alternative<Alternatives>(variant) || ...);
}

// An alternative that holds nothing needs no comparison of its own.
template <typename Empty>
requires std::is_empty_v<Empty>
constexpr bool operator==(const Empty&, const Empty&) { return true; }

}  // namespace understudy
