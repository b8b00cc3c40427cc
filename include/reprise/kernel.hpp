#pragma once

// Kernels, and the language that they are written in.

#include <reprise/lang/atomic.hpp>
#include <reprise/lang/control.hpp>
#include <reprise/lang/group.hpp>
#include <reprise/lang/integer.hpp>
#include <reprise/lang/math.hpp>
#include <reprise/lang/memory.hpp>
#include <reprise/lang/print.hpp>
#include <reprise/lang/vector.hpp>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail::inline language {

template <class T>
inline constexpr bool is_span_or_val = false;
template <class T>
inline constexpr bool is_span_or_val<Span<T>> = true;
template <class T>
inline constexpr bool is_span_or_val<Val<T>> = true;

}  // namespace detail::inline language

/// A handle to a traced kernel. `Params` are deduced from a lambda with up to 64 parameters, or else spelled out.
template <class... Params>
class Kernel : public AnyKernel {
  static_assert((detail::is_span_or_val<Params> && ...), "each parameter of a kernel is a Span<T> or a Val<T>");

 public:
  /// Runs `body` once, now, and traces it. A tracing error, or whatever `body` throws, is kept and thrown as
  /// `compile_failed` at each use, so a kernel may be a global.
  template <std::invocable<Params...> Body>
  Kernel(std::string_view name, Body&& body, const KernelOptions& options = {},
         detail::Line line = detail::Line::here())
      : AnyKernel(trace(name, body, options, line, std::index_sequence_for<Params...>())) {
    static_assert(std::is_void_v<std::invoke_result_t<Body, Params...>>, "a kernel returns nothing: store into a Span");
  }

 private:
  template <class Body, std::size_t... Position>
  static AnyKernel trace(std::string_view name, Body& body, const KernelOptions& options, detail::Line line,
                         std::index_sequence<Position...>) {
    const std::initializer_list<Parameter> parameters{detail::ParameterTraits<Params>::parameter...};
    const auto call = [&] {
      detail::run_lambda(body, detail::Internals::make<Params>(detail::trace::parameter(Position))...);
    };
    return detail::trace::kernel(name, parameters, options, call, line);
  }
};

namespace detail::inline language {

template <class List>
inline constexpr std::size_t kLength = 0;
template <class... Types>
inline constexpr std::size_t kLength<TypeList<Types...>> = sizeof...(Types);

template <class List, std::size_t Position>
struct Nth;
template <class First, class... Rest, std::size_t Position>
struct Nth<TypeList<First, Rest...>, Position> : Nth<TypeList<Rest...>, Position - 1> {};
template <class First, class... Rest>
struct Nth<TypeList<First, Rest...>, 0> : std::type_identity<First> {};

}  // namespace detail::inline language

// A deduction guide cannot unpack a lambda's parameters, so there is one guide for each number of them. Each macro
// here doubles the one before.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define REPRISE_TYPES_1(i) typename detail::Nth<List, i>::type
#define REPRISE_TYPES_2(i) REPRISE_TYPES_1(i), REPRISE_TYPES_1(i + 1)
#define REPRISE_TYPES_4(i) REPRISE_TYPES_2(i), REPRISE_TYPES_2(i + 2)
#define REPRISE_TYPES_8(i) REPRISE_TYPES_4(i), REPRISE_TYPES_4(i + 4)
#define REPRISE_TYPES_16(i) REPRISE_TYPES_8(i), REPRISE_TYPES_8(i + 8)
#define REPRISE_TYPES_32(i) REPRISE_TYPES_16(i), REPRISE_TYPES_16(i + 16)
#define REPRISE_GUIDES_1(n, ...)                                   \
  template <class Body, class List = detail::ParametersOf<Body>,   \
            std::enable_if_t<detail::kLength<List> == n, int> = 0> \
  Kernel(std::string_view, Body&&, const KernelOptions& = {}) -> Kernel<__VA_ARGS__>;
#define REPRISE_GUIDES_2(n, ...) \
  REPRISE_GUIDES_1(n, __VA_ARGS__) REPRISE_GUIDES_1(n + 1, __VA_ARGS__, REPRISE_TYPES_1(n))
#define REPRISE_GUIDES_4(n, ...) \
  REPRISE_GUIDES_2(n, __VA_ARGS__) REPRISE_GUIDES_2(n + 2, __VA_ARGS__, REPRISE_TYPES_2(n))
#define REPRISE_GUIDES_8(n, ...) \
  REPRISE_GUIDES_4(n, __VA_ARGS__) REPRISE_GUIDES_4(n + 4, __VA_ARGS__, REPRISE_TYPES_4(n))
#define REPRISE_GUIDES_16(n, ...) \
  REPRISE_GUIDES_8(n, __VA_ARGS__) REPRISE_GUIDES_8(n + 8, __VA_ARGS__, REPRISE_TYPES_8(n))
#define REPRISE_GUIDES_32(n, ...) \
  REPRISE_GUIDES_16(n, __VA_ARGS__) REPRISE_GUIDES_16(n + 16, __VA_ARGS__, REPRISE_TYPES_16(n))
// NOLINTEND(bugprone-macro-parentheses)
REPRISE_GUIDES_32(1, REPRISE_TYPES_1(0))
REPRISE_GUIDES_32(33, REPRISE_TYPES_32(0), REPRISE_TYPES_1(32))
#undef REPRISE_TYPES_1
#undef REPRISE_GUIDES_1
#undef REPRISE_TYPES_2
#undef REPRISE_GUIDES_2
#undef REPRISE_TYPES_4
#undef REPRISE_GUIDES_4
#undef REPRISE_TYPES_8
#undef REPRISE_GUIDES_8
#undef REPRISE_TYPES_16
#undef REPRISE_GUIDES_16
#undef REPRISE_TYPES_32
#undef REPRISE_GUIDES_32

}  // namespace reprise

#pragma GCC visibility pop
