#pragma once

#include <type_traits>
#include <utility>

#pragma GCC visibility push(default)

namespace reprise::detail {

template <class... Types>
struct TypeList {};

template <class Result, class... Args>
TypeList<std::remove_cvref_t<Args>...> parameters_of(Result (*)(Args...));
template <class Result, class Class, class... Args>
TypeList<std::remove_cvref_t<Args>...> parameters_of(Result (Class::*)(Args...));
template <class Result, class Class, class... Args>
TypeList<std::remove_cvref_t<Args>...> parameters_of(Result (Class::*)(Args...) const);
template <class F>
auto parameters_of(const F&) -> decltype(parameters_of(&F::operator()));

/// The parameter types of a function or a lambda without `auto` parameters, as a `TypeList`.
template <class F>
using ParametersOf = decltype(parameters_of(std::declval<std::decay_t<F>>()));

}  // namespace reprise::detail

#pragma GCC visibility pop
