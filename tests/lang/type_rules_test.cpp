// What the language's types refuse, each beside the nearest thing that they accept. This file passes by compiling.

#include <reprise/reprise.hpp>

namespace reprise::type_rules {

struct Pair {
  f32 first;
  u8 second;
};

using F = const Val<f32>&;
using U = const Val<u32>&;
using B = const Val<bool>&;
using F4 = const Val<Vec<f32, 4>>&;

template <class T>
T&& a();

// Assigning, and copying.
static_assert(std::is_assignable_v<Var<f32>&, F> && !std::is_assignable_v<Val<f32>&, F>);
static_assert(!std::is_assignable_v<Val<f32>&, Val<f32>> && !std::is_assignable_v<Val<f32>&, f32>);
static_assert(std::is_assignable_v<Var<f32>&, Var<f32>&> && !std::is_assignable_v<const Var<f32>&, F>);
static_assert(std::is_copy_constructible_v<Span<f32>> && !std::is_copy_assignable_v<Span<f32>>);
static_assert(!std::is_move_assignable_v<Span<f32>> && !std::is_move_assignable_v<Shared<f32>>);
static_assert(!std::is_move_assignable_v<View<f32, 2>>);
static_assert(std::is_copy_constructible_v<Val<f32>> && !std::is_copy_constructible_v<Var<f32>>);
static_assert(!std::is_constructible_v<Var<f32>, Var<f32>&> && std::is_constructible_v<Var<f32>, F>);
template <class A, class C>
concept AddsTo = requires { a<A>() += a<C>(); };
static_assert(AddsTo<Var<f32>&, F> && AddsTo<Ref<f32>, F> && !AddsTo<Val<f32>&, F> && !AddsTo<const Var<f32>&, F>);

// Const.
static_assert(std::is_assignable_v<Ref<f32>, F> && !std::is_assignable_v<Ref<const f32>, F>);
static_assert(std::is_assignable_v<Ref<f32>, Ref<const f32>> && !std::is_assignable_v<Ref<const f32>, Ref<const f32>>);
static_assert(!AddsTo<Ref<const f32>, F>);
static_assert(std::is_convertible_v<Shared<f32>, Span<const f32>> &&
              !std::is_convertible_v<Span<const f32>, Span<f32>>);
template <class R>
concept WritesField = requires { a<R>().get(&Pair::first) = a<F>(); };
static_assert(WritesField<Ref<Pair>> && WritesField<Var<Pair>&>);
static_assert(!WritesField<Ref<const Pair>> && !WritesField<const Var<Pair>&> && !WritesField<Val<Pair>&>);

// As a C++ bool.
template <class X>
concept Condition = requires { a<X>() ? 1 : 0; };
static_assert(Condition<bool> && !Condition<B> && !Condition<Var<bool>&> && !Condition<Ref<bool>> && !Condition<U>);
template <class X>
concept Branches = requires { if_(a<X>(), a<detail::FunctionRef<void()>>()); };
static_assert(Branches<B> && Branches<Var<bool>&> && Branches<Ref<const bool>> && !Branches<U>);

// An element kept in a named `auto`.
template <class A, class C>
concept Adds = requires { a<A>() + a<C>(); };
template <class X>
concept Loads = requires { a<X>().load(); };
template <class X>
concept HasRoot = requires { reprise::sqrt(a<X>()); };
template <class X>
concept Indexes = requires { a<Span<f32>>()[a<X>()]; };
static_assert(Adds<Ref<f32>, F> && !Adds<Ref<f32>&, F> && !Adds<F, const Ref<const f32>&>);
static_assert(std::is_convertible_v<Ref<f32>, Val<f32>> && !std::is_convertible_v<Ref<f32>&, Val<f32>>);
static_assert(std::is_constructible_v<Var<f32>, Ref<f32>> && !std::is_constructible_v<Var<f32>, Ref<f32>&>);
static_assert(!std::is_assignable_v<Ref<f32>&, F> && !std::is_assignable_v<Ref<f32>, Ref<f32>&> &&
              !AddsTo<Ref<f32>&, F>);
static_assert(!std::is_assignable_v<Var<f32>&, Ref<f32>&> && !WritesField<Ref<Pair>&>);
static_assert(Loads<Ref<f32>> && !Loads<Ref<f32>&> && HasRoot<Ref<f32>> && !HasRoot<Ref<f32>&>);
static_assert(Indexes<Ref<u32>> && !Indexes<Ref<u32>&>);

// Mixing types.
template <class A, class C>
concept Compares = requires { a<A>() == a<C>(); } || requires { a<A>() < a<C>(); };
template <class A, class C>
concept HasMin = requires { reprise::min(a<A>(), a<C>()); };
template <class A, class C>
concept Selects = requires { reprise::select(a<B>(), a<A>(), a<C>()); };
static_assert(Adds<F, Var<f32>&> && !Adds<F, U> && !Adds<U, Val<i32>> && !Adds<U, Val<u64>> && !Adds<F, Val<f64>>);
static_assert(Adds<F4, F> && Adds<F, F4> && !Adds<F4, U> && !Adds<F4, Val<Vec<f32, 3>>> && !Adds<B, B>);
static_assert(Compares<U, U> && !Compares<U, Val<i32>> && HasMin<U, U> && !HasMin<U, F> && Selects<U, U> &&
              !Selects<U, F>);
static_assert(!std::is_assignable_v<Ref<f32>, U> && !std::is_assignable_v<Var<u32>&, F> && !AddsTo<Var<f32>&, U>);
static_assert(!std::is_constructible_v<Val<u64>, U> && !std::is_constructible_v<Var<u64>, U>);
static_assert(!HasRoot<U> && !Indexes<F> && !Indexes<B> && !Adds<F, Scalar<f32>>);

// Literals.
template <class X>
concept TakesHalf = requires { a<X>() * 0.5; };
template <class X>
concept TakesTrue = requires { a<X>() == true; };
template <class X>
concept ShiftsAWideLiteral = requires { u64{1} << a<X>(); };
static_assert(TakesHalf<F> && TakesHalf<F4> && !TakesHalf<U> && TakesTrue<B> && !TakesTrue<U>);
static_assert(ShiftsAWideLiteral<Val<u64>> && !ShiftsAWideLiteral<U>);

// `&&` and `||`.
struct Later {
  Val<bool> operator()() const;
};
template <class A, class C>
concept Logical = requires { a<A>() && a<C>(); } || requires { a<A>() || a<C>(); };
static_assert(Logical<B, Later> && Logical<Var<bool>&, Later> && !Logical<U, Later>);
static_assert(!Logical<B, B> && !Logical<B, Ref<bool>> && !Logical<B, bool> && !Logical<bool, B>);

// Atomics and wide accesses.
template <class T>
concept AddsAtomically = requires { atomic_add(a<Ref<T>>(), 1); };
template <class T>
concept OrsAtomically = requires { atomic_or(a<Ref<T>>(), 1); };
static_assert(AddsAtomically<f64> && !AddsAtomically<const u32> && !AddsAtomically<u16> && OrsAtomically<i64> &&
              !OrsAtomically<f32>);
template <class T, class X>
concept StoresWide = requires { a<Span<T>>().store_wide(0, a<X>()); };
static_assert(StoresWide<f32, F4> && !StoresWide<const f32, F4> && !StoresWide<u32, F4> &&
              !StoresWide<f32, Val<Vec<f32, 3>>>);

// Launches.
using Scale = Kernel<Span<const f32>, Span<f32>, Val<u32>, Val<f32>>;
template <class... Args>
concept Launches = requires { a<Stream>().launch(a<Scale>(), threads(1), a<Args>()...); };
static_assert(Launches<Buffer<const f32>, Buffer<f32>, u32, f32> && Launches<Buffer<f32>, Buffer<f32>, i64, int>);
static_assert(!Launches<Buffer<f32>, Buffer<f32>, f32, f32> && !Launches<Buffer<f32>, Buffer<f32>, Scalar<f32>, f32>);
static_assert(!Launches<Buffer<f32>, Buffer<const f32>, u32, f32> && !Launches<Buffer<u32>, Buffer<f32>, u32, f32>);
static_assert(!Launches<Buffer<f32>, Buffer<f32>, u32> && !Launches<Buffer<f32>, Buffer<f32>, u32, f32, f32>);
static_assert(!Launches<f32, Buffer<f32>, u32, f32> && !Launches<Buffer<f32>, Buffer<f32>, Buffer<u32>, f32>);

// Deduction.
template <class... Params>
struct Taking {
  void operator()(Params...) const;
};
template <class Positions>
constexpr bool kDeduces = false;
template <u32... Position>
constexpr bool kDeduces<std::integer_sequence<u32, Position...>> =
    std::is_same_v<decltype(Kernel("", Taking<Val<Vec<u8, 2 + Position % 15>>...>())),
                   Kernel<Val<Vec<u8, 2 + Position % 15>>...>>;
template <u32... Count>
constexpr bool kDeducesEach = (kDeduces<std::make_integer_sequence<u32, Count>> && ...);
static_assert(kDeducesEach<0, 1, 2, 3, 7, 16, 31, 32, 33, 50, 64>);
static_assert(std::is_same_v<decltype(Kernel("", Taking<const Span<const f32>&, Span<f32>, U, F>(), {})), Scale>);

}  // namespace reprise::type_rules
