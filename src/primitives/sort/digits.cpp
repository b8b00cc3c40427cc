#include "primitives/sort/digits.hpp"

#include <limits>

#include "ir/types.hpp"

namespace reprise::primitives {

AnyVal KeyOrder::rank_of(const AnyVal& key) const {
  const ScalarType type = key.type();
  const ScalarType wide = ir::size_bytes(type) == 8 ? ScalarType::u64 : ScalarType::u32;
  const u64 all = ir::truncate(~u64{0}, type);
  const u64 sign = all / 2 + 1;
  const bool is_plain = !ir::is_signed(type) && !ir::is_float(type);
  AnyVal rank = (is_plain ? key : bit_cast(ir::unsigned_of_size(ir::size_bytes(type)), key)).to(wide);
  if (ir::is_signed(type)) rank = rank ^ sign;
  if (ir::is_float(type)) {
    // By bits alone, so that a device that flushes subnormals still orders them.
    const AnyVal magnitude = rank & (sign - 1);
    const u64 infinity = ir::float_bits(std::numeric_limits<f64>::infinity(), type);
    rank = select(magnitude > infinity, all, select(rank >= sign, sign - magnitude, sign + magnitude));
  }
  return (rank ^ flip.to(wide)) & mask.to(wide);
}

}  // namespace reprise::primitives
