#include "conformance/products/numbers.hpp"

#include <cmath>
#include <cstring>

#include "ir/types.hpp"

namespace reprise::test {
namespace {

u64 bits_of(f64 number, ScalarType type) {
  return ir::is_float(type) ? ir::float_bits(number, type)
                            : ir::truncate(static_cast<u64>(static_cast<i64>(number)), type);
}

f64 number_of(u64 bits, ScalarType type) {
  return ir::is_float(type) ? ir::float_value(bits, type) : static_cast<f64>(ir::sign_extend(bits, type));
}

}  // namespace

Numbers whole_numbers(std::size_t count, u32 seed, int most) {
  std::minstd_rand random(seed + 1);
  Numbers numbers(count);
  for (f64& number : numbers) number = static_cast<int>(random() / 7 % (2 * most + 1)) - most;
  return numbers;
}

AnyBuffer upload_as(const Stream& stream, ScalarType type, const Numbers& numbers) {
  const u32 size = ir::size_bytes(type);
  std::vector<std::byte> bytes(numbers.size() * size);
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const u64 bits = bits_of(numbers[index], type);
    std::memcpy(&bytes[index * size], &bits, size);
  }
  return stream.upload(ir::element_type(type), bytes);
}

Numbers read_numbers(const Stream& stream, const AnyBuffer& buffer) {
  const u32 size = buffer.type().size_bytes;
  std::vector<std::byte> bytes(buffer.size() * size);
  stream.read_bytes(buffer, bytes);
  Numbers numbers(buffer.size());
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    u64 bits = 0;
    std::memcpy(&bits, &bytes[index * size], size);
    numbers[index] = number_of(bits, buffer.type().scalar);
  }
  return numbers;
}

f64 as_stored(f64 number, ScalarType type) { return number_of(bits_of(number, type), type); }

testing::AssertionResult are_close(const Numbers& found, const Numbers& expected, f64 tolerance) {
  if (found.size() != expected.size()) {
    return testing::AssertionFailure() << "expected " << expected.size() << " numbers, found " << found.size();
  }
  for (std::size_t index = 0; index < found.size(); ++index) {
    if (found[index] == expected[index] || std::abs(found[index] - expected[index]) <= tolerance) continue;
    return testing::AssertionFailure() << "element " << index << " is " << found[index] << ", not " << expected[index];
  }
  return testing::AssertionSuccess();
}

bool compiles_slowly(const Device& device) {
  return device.info().kind >= DeviceKind::cpu && !device.info().name.ends_with("reference");
}

DeviceInfo as_large_gpu(const Device& device) {
  DeviceInfo info = device.info();
  info.kind = DeviceKind::discrete_gpu;
  info.compute_units = 132;
  return info;
}

DeviceInfo as_cpu(const Device& device) {
  DeviceInfo info = device.info();
  info.kind = DeviceKind::cpu;
  return info;
}

}  // namespace reprise::test
