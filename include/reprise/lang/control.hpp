#pragma once

// Control flow that the device decides. C++'s own `if` and `for` run while the kernel is traced.

#include <reprise/detail/signature.hpp>
#include <reprise/lang/variable.hpp>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail::inline language {

// Clang turns a lambda that misuses a host variable into an immediate function, and each lambda that calls it too. A
// plain function stops that at the user's own lambda, so the error names that one.
template <class F, class... Args>
decltype(auto) run_lambda(F& lambda, const Args&... arguments) {
  return lambda(Args(arguments)...);
}

template <class F>
auto statements_of(F& lambda) {
  return [&lambda] { run_lambda(lambda); };
}

/// A lambda that gives a value, which is computed only where it is needed.
template <class F>
concept Lazy = Traced<std::invoke_result_t<F&>>;
template <class F>
using LazyType = TypeOf<std::invoke_result_t<F&>>;
template <class F>
concept LazyBool = Lazy<F> && std::is_same_v<LazyType<F>, bool>;

template <class F>
auto reader(F& lazy, Line line) {
  return [&lazy, line] { return Internals::read(run_lambda(lazy), line); };
}
inline auto reader(const Input& input) {
  return [input] { return input; };
}

template <class Body>
struct Counter : std::type_identity<u32> {
  static constexpr bool is_declared = false;
};
template <class Parameters>
struct OnlyVal {};
template <class T>
struct OnlyVal<TypeList<Val<T>>> : std::type_identity<T> {};
template <class Body>
  requires Integer<typename OnlyVal<ParametersOf<Body>>::type>
struct Counter<Body> : OnlyVal<ParametersOf<Body>> {
  static constexpr bool is_declared = true;
};
/// The `T` of a loop body's `Val<T>`, or `u32` if it names none.
template <class Body>
using CounterOf = typename Counter<Body>::type;

template <class End, class Body>
concept DecidesCounter = !Counter<Body>::is_declared && Traced<End> && Integer<TypeOf<End>>;

template <class T, class Body>
void count(const Input& begin, const Input& end, const Input& step, Body& body, Line line) {
  const auto turn = [&]([[maybe_unused]] Value counter) {
    if constexpr (std::is_invocable_v<Body&>) {
      run_lambda(body);
    } else {
      run_lambda(body, wrap<T>(counter));
    }
  };
  trace::for_loop(begin, end, step, turn, line);
}

template <class T>
Val<T> select(const Input& condition, const Input& if_true, const Input& if_false) {
  return wrap<T>(trace::apply("select", {condition, if_true, if_false}, condition.line));
}
template <class T>
using MaskFor = Operand<WithLane<T, bool>>;
template <class T>
using Exactly = Operand<T, Takes::exact_literals>;

/// `i < n && [&] { return x[i] > 0; }` evaluates its right side only where the left is true.
template <LazyBool F>
Val<bool> operator&&(Operand<bool> left, F&& right) {
  const Input no{{Value::kBits, 0}, kLayout<bool>, left.input.line};
  return wrap<bool>(trace::choose(left.input, reader(right, no.line), reader(no)));
}
/// Evaluates its right side only where the left is false.
template <LazyBool F>
Val<bool> operator||(Operand<bool> left, F&& right) {
  const Input yes{{Value::kBits, 1}, kLayout<bool>, left.input.line};
  return wrap<bool>(trace::choose(left.input, reader(yes), reader(right, yes.line)));
}

template <class Right, class Left>
concept EagerRightSideNeedsLambda = !LazyBool<Right> && (Traced<Left> || Traced<Right>);
template <class Left, EagerRightSideNeedsLambda<Left> Right>
void operator&&(Left&&, Right&&) = delete;  // Put the right side in a lambda, or use the eager &.
template <class Left, EagerRightSideNeedsLambda<Left> Right>
void operator||(Left&&, Right&&) = delete;  // Put the right side in a lambda, or use the eager |.

}  // namespace detail::inline language

/// Runs `then` where `condition` holds. A branch that does nothing is a tracing error.
template <std::invocable Then>
void if_(detail::Operand<bool> condition, Then&& then) {
  detail::trace::branch(condition.input, detail::statements_of(then), nullptr);
}
template <std::invocable Then, std::invocable Otherwise>
void if_(detail::Operand<bool> condition, Then&& then, Otherwise&& otherwise) {
  const auto statements = detail::statements_of(otherwise);
  const detail::FunctionRef<void()> second = statements;
  detail::trace::branch(condition.input, detail::statements_of(then), &second);
}

/// Counts from `begin` to just before `end`: upwards for a positive step, downwards for a negative one, and not at all
/// for zero. The counter never wraps, and has the type of the body's `Val`, or else of `end`, or else `u32`.
template <class Body, class T = detail::CounterOf<Body>>
void for_(detail::OperandLike<Val<T>> begin, detail::OperandLike<Val<T>> end, detail::OperandLike<Val<T>> step,
          Body&& body) {
  detail::count<T>(begin.input, end.input, step.input, body, begin.input.line);
}
template <class Body, class T = detail::CounterOf<Body>>
void for_(detail::OperandLike<Val<T>> begin, detail::OperandLike<Val<T>> end, Body&& body) {
  const detail::Line line = begin.input.line;
  detail::count<T>(begin.input, end.input, {{detail::Value::kBits, 1}, detail::kLayout<T>, line}, body, line);
}
template <class Body, detail::DecidesCounter<Body> End, class T = detail::TypeOf<End>>
void for_(detail::OperandLike<End> begin, End&& end, detail::OperandLike<End> step, Body&& body) {
  detail::count<T>(begin.input, detail::Internals::read(end, begin.input.line), step.input, body, begin.input.line);
}
template <class Body, detail::DecidesCounter<Body> End>
void for_(detail::OperandLike<End> begin, End&& end, Body&& body) {
  for_(begin, std::forward<End>(end), {constant<detail::TypeOf<End>>(1), begin.input.line}, body);
}

/// Runs `body` while the lambda `condition`, evaluated before each turn, gives true.
template <detail::LazyBool Condition, std::invocable Body>
void while_(Condition&& condition, Body&& body, detail::Line line = detail::Line::here()) {
  detail::trace::while_loop(detail::reader(condition, line), detail::statements_of(body), line);
}

/// Leaves the innermost `for_` or `while_`.
inline void break_(detail::Line line = detail::Line::here()) { detail::trace::statement("break", line); }
/// Goes to the next turn of the innermost `for_` or `while_`.
inline void continue_(detail::Line line = detail::Line::here()) { detail::trace::statement("continue", line); }
/// Ends this invocation.
inline void return_(detail::Line line = detail::Line::here()) { detail::trace::statement("return", line); }

/// Traces `body` `count` times. It is given each number from 0 as a constant if it takes a `Val`, else as a host `u32`.
template <class Body>
void unroll(u32 count, Body&& body) {
  for (u32 turn = 0; turn < count; ++turn) {
    if constexpr (detail::Counter<Body>::is_declared) {
      body(constant<detail::CounterOf<Body>>(turn));
    } else if constexpr (std::is_invocable_v<Body&>) {
      body();
    } else {
      body(turn);
    }
  }
}

/// `condition ? if_true : if_false`, with both sides evaluated. A `Vec<bool, N>` chooses lane by lane.
template <detail::Traced X, class T = detail::TypeOf<X>>
Val<T> select(detail::MaskFor<detail::TypeOf<X>> condition, X&& if_true, detail::OperandLike<X> if_false) {
  return detail::select<T>(condition.input, detail::Internals::read(if_true, condition.input.line), if_false.input);
}
template <detail::Traced X, class T = detail::TypeOf<X>>
Val<T> select(detail::MaskFor<detail::TypeOf<X>> condition, detail::LiteralLike<X> if_true, X&& if_false) {
  return detail::select<T>(condition.input, if_true.input, detail::Internals::read(if_false, condition.input.line));
}
/// With the type named, as in `select<u8>(condition, 1, 0)`.
template <detail::Element T>
Val<T> select(detail::MaskFor<T> condition, detail::OperandLike<Val<T>> if_true, detail::OperandLike<Val<T>> if_false) {
  return detail::select<T>(condition.input, if_true.input, if_false.input);
}

/// Two literals of one type give that type.
inline Val<i32> select(detail::Operand<bool> condition, detail::Exactly<i32> if_true, detail::Exactly<i32> if_false) {
  return detail::select<i32>(condition.input, if_true.input, if_false.input);
}
inline Val<u32> select(detail::Operand<bool> condition, detail::Exactly<u32> if_true, detail::Exactly<u32> if_false) {
  return detail::select<u32>(condition.input, if_true.input, if_false.input);
}
inline Val<i64> select(detail::Operand<bool> condition, detail::Exactly<i64> if_true, detail::Exactly<i64> if_false) {
  return detail::select<i64>(condition.input, if_true.input, if_false.input);
}
inline Val<u64> select(detail::Operand<bool> condition, detail::Exactly<u64> if_true, detail::Exactly<u64> if_false) {
  return detail::select<u64>(condition.input, if_true.input, if_false.input);
}
inline Val<f32> select(detail::Operand<bool> condition, detail::Exactly<f32> if_true, detail::Exactly<f32> if_false) {
  return detail::select<f32>(condition.input, if_true.input, if_false.input);
}
inline Val<f64> select(detail::Operand<bool> condition, detail::Exactly<f64> if_true, detail::Exactly<f64> if_false) {
  return detail::select<f64>(condition.input, if_true.input, if_false.input);
}

/// A side that is a lambda is evaluated only where it is chosen.
template <detail::Lazy F, detail::Lazy G, class T = detail::LazyType<F>>
  requires std::is_same_v<T, detail::LazyType<G>>
Val<T> select(detail::Operand<bool> condition, F&& if_true, G&& if_false) {
  const detail::Line line = condition.input.line;
  return detail::wrap<T>(
      detail::trace::choose(condition.input, detail::reader(if_true, line), detail::reader(if_false, line)));
}
template <detail::Lazy F, class T = detail::LazyType<F>>
Val<T> select(detail::Operand<bool> condition, F&& if_true, detail::Operand<detail::LazyType<F>> if_false) {
  return detail::wrap<T>(detail::trace::choose(condition.input, detail::reader(if_true, condition.input.line),
                                               detail::reader(if_false.input)));
}
template <detail::Lazy G, class T = detail::LazyType<G>>
Val<T> select(detail::Operand<bool> condition, detail::Operand<detail::LazyType<G>> if_true, G&& if_false) {
  return detail::wrap<T>(detail::trace::choose(condition.input, detail::reader(if_true.input),
                                               detail::reader(if_false, condition.input.line)));
}

/// Declares that this kernel compiles on no device. Its launches fail with `compile_failed` and `reason`.
inline void compile_error(std::string_view reason, detail::Line line = detail::Line::here()) {
  detail::trace::declare_error(reason, line);
}

}  // namespace reprise

#pragma GCC visibility pop
