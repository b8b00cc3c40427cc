#include "cli/bench/random_floats.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "ir/types.hpp"

namespace reprise::cli {

RandomFloats::RandomFloats(const Stream& stream, ScalarType type, u64 count, u32 seed)
    : period_(std::min<u64>(count, 65521)), buffer_(stream.alloc(ir::element_type(type), count)) {
  std::mt19937 random(seed);
  std::normal_distribution<f64> normal;
  const u32 size = ir::size_bytes(type);
  std::vector<std::byte> bytes(period_.size() * size);
  for (std::size_t index = 0; index < period_.size(); ++index) {
    const u64 bits = ir::float_bits(normal(random), type);
    period_[index] = ir::float_value(bits, type);
    std::memcpy(&bytes[index * size], &bits, size);
  }
  stream.write_bytes(buffer_.slice(0, period_.size()), bytes);
  for (u64 done = period_.size(); done < count; done *= 2) {
    const u64 more = std::min(done, count - done);
    stream.copy(buffer_.slice(0, more), buffer_.slice(done, more));
  }
}

f64 read_float(const Stream& stream, const AnyBuffer& buffer, u64 index) {
  u64 bits = 0;
  stream.read_bytes(buffer.slice(index, 1),
                    std::as_writable_bytes(std::span(&bits, 1)).first(buffer.type().size_bytes));
  return ir::float_value(bits, buffer.type().scalar);
}

}  // namespace reprise::cli
