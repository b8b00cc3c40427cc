#include <algorithm>
#include <cmath>
#include <type_traits>

#include "collective/carrier.hpp"

namespace reprise::collective {
namespace {

// MPI's own operations lack 16-bit floats, say nothing of NaN, and in Open MPI 4.1 saturate narrow sums.
template <class T, Combine kCombine>
T combined(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    const u64 x = static_cast<std::make_unsigned_t<T>>(a);
    const u64 y = static_cast<std::make_unsigned_t<T>>(b);
    switch (kCombine) {
      case Combine::add: return static_cast<T>(x + y);
      case Combine::multiply: return static_cast<T>(x * y);
      case Combine::min: return std::min(a, b);
      case Combine::max: return std::max(a, b);
      case Combine::bit_and: return static_cast<T>(x & y);
      case Combine::bit_or: return static_cast<T>(x | y);
      default: return static_cast<T>(x ^ y);
    }
  } else {
    using Wide = std::conditional_t<std::is_same_v<T, f64>, f64, f32>;
    const Wide x = a;
    const Wide y = b;
    if constexpr (kCombine == Combine::add) return T(x + y);
    if constexpr (kCombine == Combine::multiply) return T(x * y);
    if (std::isnan(x) || std::isnan(y)) return std::isnan(x) ? a : b;
    // Every rank must get the same zero, whichever side it came from.
    const bool is_less = x == y ? std::signbit(x) : x < y;
    return is_less == (kCombine == Combine::min) ? a : b;
  }
}

template <class T, Combine kCombine>
void combine_into(void* from, void* to, int* count, MPI_Datatype* /*type*/) {
  const T* const in = static_cast<const T*>(from);
  T* const out = static_cast<T*>(to);
  std::transform(in, in + *count, out, out, [](T a, T b) { return combined<T, kCombine>(a, b); });
}

template <class T>
MPI_User_function* function_for(Combine combine) {
  if constexpr (std::is_integral_v<T>) {
    if (combine == Combine::bit_and) return combine_into<T, Combine::bit_and>;
    if (combine == Combine::bit_or) return combine_into<T, Combine::bit_or>;
    if (combine == Combine::bit_xor) return combine_into<T, Combine::bit_xor>;
  }
  if (combine == Combine::multiply) return combine_into<T, Combine::multiply>;
  if (combine == Combine::min) return combine_into<T, Combine::min>;
  return combine == Combine::max ? combine_into<T, Combine::max> : combine_into<T, Combine::add>;
}

MPI_User_function* function_for(ScalarType type, Combine combine) {
  switch (type) {
    case ScalarType::i8: return function_for<i8>(combine);
    case ScalarType::i16: return function_for<i16>(combine);
    case ScalarType::i32: return function_for<i32>(combine);
    case ScalarType::i64: return function_for<i64>(combine);
    case ScalarType::u8: return function_for<u8>(combine);
    case ScalarType::u16: return function_for<u16>(combine);
    case ScalarType::u32: return function_for<u32>(combine);
    case ScalarType::u64: return function_for<u64>(combine);
    case ScalarType::f16: return function_for<f16>(combine);
    case ScalarType::bf16: return function_for<bf16>(combine);
    case ScalarType::f32: return function_for<f32>(combine);
    default: return function_for<f64>(combine);
  }
}

class MpiCarrier final : public Carrier {
 public:
  explicit MpiCarrier(const Channel& channel) : channel_(channel) {}

  void run(const Intent& intent, const void* from, void* to, CudaStream /*stream*/) override {
    if (intent.call == Call::all_reduce || intent.call == Call::reduce_scatter) return reduce(intent, from, to);
    MPI_Comm mpi = channel_.mpi();
    const OpaqueType type(intent.type.size_bytes);
    const int count = mpi_count(intent.count);
    if (intent.call == Call::broadcast)
      return check_mpi(MPI_Bcast(to, count, type, static_cast<int>(intent.root), mpi));
    if (intent.call == Call::all_to_all) {
      const int part = mpi_count(intent.count / channel_.size());
      return check_mpi(MPI_Alltoall(from, part, type, to, part, type, mpi));
    }
    const bool is_in_place = from == static_cast<char*>(to) + channel_.rank() * intent.count * intent.type.size_bytes;
    check_mpi(MPI_Allgather(is_in_place ? MPI_IN_PLACE : from, count, type, to, count, type, mpi));
  }

  void exchange(std::span<const Leg> sends, std::span<const Leg> receives, CudaStream /*stream*/) override {
    std::vector<MPI_Request> requests;
    for (const Leg& leg : receives) {
      check_mpi(MPI_Irecv(leg.pointer, mpi_count(leg.count), OpaqueType(leg.type.size_bytes),
                          static_cast<int>(leg.rank), Channel::kDataTag, channel_.mpi(), &requests.emplace_back()));
    }
    for (const Leg& leg : sends) {
      check_mpi(MPI_Isend(leg.pointer, mpi_count(leg.count), OpaqueType(leg.type.size_bytes),
                          static_cast<int>(leg.rank), Channel::kDataTag, channel_.mpi(), &requests.emplace_back()));
    }
    check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  }

 private:
  void reduce(const Intent& intent, const void* from, void* to) const {
    const OpaqueType lane(intent.type.size_bytes / intent.type.lanes);
    const int count = mpi_count(intent.count * intent.type.lanes);
    MPI_Op operation = MPI_OP_NULL;
    check_mpi(MPI_Op_create(function_for(intent.type.scalar, intent.combine), 1, &operation));
    const int status = intent.call == Call::all_reduce
                           ? MPI_Allreduce(from == to ? MPI_IN_PLACE : from, to, count, lane, operation, channel_.mpi())
                           : MPI_Reduce_scatter_block(from, to, count, lane, operation, channel_.mpi());
    MPI_Op_free(&operation);
    check_mpi(status);
  }

  const Channel& channel_;
};

}  // namespace

std::unique_ptr<Carrier> mpi_carrier(const Channel& channel) { return std::make_unique<MpiCarrier>(channel); }

}  // namespace reprise::collective
