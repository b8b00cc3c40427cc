#pragma once

#include <type_traits>

#pragma GCC visibility push(default)

namespace reprise::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable: lets templates hand a lambda to compiled code without allocating.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef> && std::is_invocable_r_v<Result, F&, Args...>)
  FunctionRef(F&& callable) noexcept
      : callable_(const_cast<void*>(static_cast<const void*>(__builtin_addressof(callable)))),
        call_([](void* object, Args... args) -> Result {
          return static_cast<Result>((*static_cast<std::remove_reference_t<F>*>(object))(static_cast<Args&&>(args)...));
        }) {}

  Result operator()(Args... args) const { return call_(callable_, static_cast<Args&&>(args)...); }

 private:
  void* callable_;
  Result (*call_)(void*, Args...);
};

}  // namespace reprise::detail

#pragma GCC visibility pop
