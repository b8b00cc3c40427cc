#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <array>
#include <limits>
#include <vector>

#include "base/errors.hpp"
#include "primitives/group_reduce.hpp"

namespace reprise::primitives {
namespace {

// A slice may start at any element, so loads cannot be wide. This many in flight fill the memory system as well.
constexpr u32 kLoadsInFlight = 16;
constexpr u64 kChunkSize = u64{kGroupSize} * kLoadsInFlight;
// The groups' results are then one chunk.
constexpr u64 kMostGroups = kChunkSize;

constexpr std::array<std::string_view, 7> kCombineNames{"add",     "multiply", "min",    "max",
                                                        "bit_and", "bit_or",   "bit_xor"};

template <class T>
constexpr std::size_t kCombineCount = detail::Float<T> ? 4 : kCombineNames.size();

template <class T>
using Widened = std::conditional_t<detail::Float<T>, f32, std::conditional_t<std::is_signed_v<T>, i32, u32>>;
template <class T>
using Accumulator = std::conditional_t<sizeof(T) < 4, Widened<T>, T>;

template <class T>
T identity_of(Combine combine) {
  if (combine == Combine::multiply) return T(1);
  if constexpr (detail::Float<T>) {
    if (combine == Combine::min) return T(std::numeric_limits<f64>::infinity());
    if (combine == Combine::max) return T(-std::numeric_limits<f64>::infinity());
  } else {
    if (combine == Combine::min) return std::numeric_limits<T>::max();
    if (combine == Combine::max) return std::numeric_limits<T>::min();
    if (combine == Combine::bit_and) return static_cast<T>(-1);
  }
  return T(0);
}

template <class T>
struct Fold {
  Combine combine;

  Val<T> operator()(const Val<T>& a, const Val<T>& b) const {
    if (combine == Combine::min) return min(a, b);
    if (combine == Combine::max) return max(a, b);
    if constexpr (detail::Float<T>) {
      return combine == Combine::add ? a + b : a * b;
    } else {
      if (combine == Combine::add) return wrapping_add(a, b);
      if (combine == Combine::multiply) return wrapping_multiply(a, b);
      return combine == Combine::bit_and ? a & b : combine == Combine::bit_or ? a | b : a ^ b;
    }
  }
};

template <class To, class From>
Val<To> convert(const Val<From>& value) {
  if constexpr (detail::Float<To>) {
    return cast<To>(value);
  } else {
    return wrapping_cast<To>(value);
  }
}

// Each group folds every `group_count()`th chunk into one result.
template <class T>
void fold_chunks(Fold<T> fold, const Val<T>& identity, const Val<u64>& count,
                 detail::FunctionRef<Val<T>(const Val<u64>&)> load, detail::FunctionRef<void(const Val<T>&)> store) {
  const Val<u64> self = cast<u64>(local_id());
  const Val<u64> whole_chunks = count / kChunkSize;
  Var<T> total(identity);
  for_(group_id<u64>(), whole_chunks, group_count<u64>(), [&](Val<u64> chunk) {
    const Val<u64> first = chunk * kChunkSize + self;
    std::vector<Val<T>> terms;
    terms.reserve(2 * kLoadsInFlight);
    for (u64 turn = 0; turn < kLoadsInFlight; ++turn) terms.push_back(load(first + constant(turn * kGroupSize)));
    // In pairs, which rounds less than one after another.
    for (std::size_t at = 0; at + 1 < terms.size(); at += 2) terms.push_back(fold(terms[at], terms[at + 1]));
    total = fold(total.load(), terms.back());
  });
  if_(group_id() + 1 == group_count(), [&] {
    for_(whole_chunks * kChunkSize + self, count, kGroupSize,
         [&](Val<u64> at) { total = fold(total.load(), load(at)); });
  });
  group_reduce(total.load(), fold, store);
}

template <class From, class To>
std::vector<AnyKernel> make_kernels() {
  using Wide = Accumulator<From>;
  std::vector<AnyKernel> kernels;
  for (std::size_t index = 0; index < kCombineCount<From>; ++index) {
    const auto combine = static_cast<Combine>(index);
    const auto body = [&](Span<const From> values, Span<To> results) {
      const Val<From> identity = constant(identity_of<From>(combine));
      fold_chunks<Wide>(
          {combine}, convert<Wide>(identity), values.template size<u64>(),
          [&](const Val<u64>& at) { return convert<Wide>(values[at].load()); },
          [&](const Val<Wide>& total) { results[group_id()] = convert<To>(total); });
    };
    // Every index comes from the size of `values`. A check on each would cost more than its load.
    kernels.push_back(
        Kernel<Span<const From>, Span<To>>("reduce", body, {.bounds = Bounds::off, .math = Math::strict}));
  }
  return kernels;
}

using KernelTable = const std::vector<AnyKernel>& (*)();

template <class From, class To>
const std::vector<AnyKernel>& kernels_for() {
  static const std::vector<AnyKernel> kKernels = make_kernels<From, To>();
  return kKernels;
}

struct Reducer {
  ElementType type;
  ElementType partial_type;
  KernelTable whole;
  KernelTable to_partials;
  KernelTable from_partials;
};

template <class... Types>
constexpr std::array<Reducer, sizeof...(Types)> kReducers{
    Reducer{element_type_of<Types>(), element_type_of<Accumulator<Types>>(), kernels_for<Types, Types>,
            kernels_for<Types, Accumulator<Types>>, kernels_for<Accumulator<Types>, Types>}...};

const Reducer& reducer_for(ElementType type) {
  for (const Reducer& reducer : kReducers<i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64>) {
    if (reducer.type == type) return reducer;
  }
  throw detail::bad_argument("reduce", "`values`", "integers or floats", to_string(type));
}

void check_buffers(const AnyBuffer& values, const AnyBuffer& result) {
  if (!values || !result) throw detail::bad_argument("reduce", values ? "`result`" : "`values`", "a buffer", "none");
  if (result.type() != values.type()) {
    throw detail::bad_argument("reduce", "`result`", to_string(values.type()), to_string(result.type()));
  }
  if (result.extent().is_known() && result.size() != 1) {
    throw detail::bad_argument("reduce", "`result`", "1 element long", std::to_string(result.size()));
  }
}

}  // namespace
}  // namespace reprise::primitives

void reprise::detail::reduce(const Stream& stream, const AnyBuffer& values, const AnyBuffer& result, Combine combine) {
  using namespace primitives;
  check_buffers(values, result);
  const Reducer& reducer = reducer_for(values.type());
  const auto index = static_cast<std::size_t>(combine);
  if (index >= reducer.whole().size()) {
    throw bad_argument("reduce", "`combine`", "an operation on " + to_string(values.type()),
                       index < kCombineNames.size() ? std::string(kCombineNames[index]) : std::to_string(index));
  }
  const auto launch = [&](KernelTable table, const Count& group_total, const AnyBuffer& from, const AnyBuffer& to) {
    const Argument arguments[]{from, overwrite(to)};
    stream.launch(table()[index], groups(group_total), arguments);
  };

  const Scalar<u64> group_total = max(min(ceil_div(values.extent(), kChunkSize), kMostGroups), 1);
  if (group_total.is_known() && group_total.value() == 1) return launch(reducer.whole, 1, values, result.slice(0, 1));
  const AnyBuffer partials = stream.alloc(reducer.partial_type, group_total);
  launch(reducer.to_partials, group_total, values, partials);
  launch(reducer.from_partials, 1, partials, result.slice(0, 1));
}
