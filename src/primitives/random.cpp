// Salmon, Moraes, Dror and Shaw's Philox. A block of four words gives four numbers, or two of 64 bits. Its counter is
// the block's index in two words, then the distribution, then zero, and its key is the seed.

#include <reprise/lang/variable.hpp>
#include <reprise/lang/vector.hpp>
#include <reprise/random.hpp>

#include <cmath>
#include <numbers>

#include "ir/types.hpp"
#include "primitives/call_checks.hpp"
#include "primitives/fold.hpp"
#include "runtime/compound_call.hpp"

namespace reprise::primitives {
namespace {

using lang::apply;
using Block = std::array<AnyVal, 4>;

enum class Distribution : u8 { uniform, normal };

Block philox_block(Block words, AnyVal key_low, AnyVal key_high) {
  constexpr u32 kRounds = 10;
  constexpr std::array<u32, 2> kMultipliers{0xD2511F53, 0xCD9E8D57};
  constexpr std::array<u32, 2> kKeySteps{0x9E3779B9, 0xBB67AE85};
  for (u32 round = 0; round < kRounds; ++round) {
    words = {apply("multiply_high", {words[2], kMultipliers[1]}) ^ words[1] ^ key_low,
             apply("wrapping_multiply", {words[2], kMultipliers[1]}),
             apply("multiply_high", {words[0], kMultipliers[0]}) ^ words[3] ^ key_high,
             apply("wrapping_multiply", {words[0], kMultipliers[0]})};
    key_low = apply("wrapping_add", {key_low, kKeySteps[0]});
    key_high = apply("wrapping_add", {key_high, kKeySteps[1]});
  }
  return words;
}

u32 numbers_per_block(ScalarType type) { return ir::size_bytes(type) == 8 ? 2 : 4; }

Block block_at(Distribution distribution, const AnyVal& seed, const AnyVal& index) {
  return philox_block(
      {index.to<u32>(), (index >> 32).to<u32>(), AnyVal(static_cast<u32>(distribution)).to<u32>(), AnyVal(0).to<u32>()},
      seed.to<u32>(), (seed >> 32).to<u32>());
}

AnyVal bits_at(const Block& block, ScalarType type, const AnyVal& place) {
  const auto pair = [&](u32 word) { return block[word].to<u64>() | (block[word + 1].to<u64>() << 32); };
  if (numbers_per_block(type) == 2) return select(place == 0, pair(0), pair(2));
  return select(place < 2, select(place == 0, block[0], block[1]), select(place == 2, block[2], block[3]));
}

// As many bits as the type holds exactly, so that nothing rounds up to 1.
AnyVal fraction(const AnyVal& bits, ScalarType type) {
  const int kept = type == ScalarType::f64 ? 53 : type == ScalarType::f32 ? 24 : type == ScalarType::f16 ? 11 : 8;
  const AnyVal whole = bits >> (static_cast<int>(ir::size_bits(bits.type())) - kept);
  return (whole.to(accumulator_of(type)) * std::ldexp(1.0, -kept)).to(type);
}

AnyVal number_at(Distribution distribution, ScalarType type, const Block& block, const AnyVal& place) {
  if (distribution == Distribution::uniform) {
    const AnyVal bits = bits_at(block, type, place);
    return ir::is_float(type) ? fraction(bits, type) : bits.to(type);
  }
  // Box and Muller's transform, of a pair of words into a pair of numbers. The logarithm's operand is never zero.
  const ScalarType wide = accumulator_of(type);
  const AnyVal first = place & 2;
  const AnyVal tail =
      (bits_at(block, type, first).to(wide) + 0.5) * std::ldexp(1.0, wide == ScalarType::f64 ? -64 : -32);
  const AnyVal radius = apply("sqrt", {apply("log", {tail}) * -2});
  const AnyVal angle = (fraction(bits_at(block, type, first + 1), wide) - 0.5) * (2 * std::numbers::pi);
  return (radius * select(place == first, apply("cos", {angle}), apply("sin", {angle}))).to(type);
}

detail::Input number_of(Distribution distribution, ScalarType type, const AnyVal& seed, const AnyVal& index) {
  const u32 per_block = numbers_per_block(type);
  const Block block = block_at(distribution, seed, index / per_block);
  return number_at(distribution, type, block, (index % per_block).to<u32>()).input();
}

struct Recipe {
  TileShape shape;
  Distribution distribution;

  friend bool operator==(const Recipe&, const Recipe&) = default;
};

// An invocation makes one block. The first and the last may be used in part.
void fill_blocks(const Recipe& recipe, const Elements& values, const AnyVal& seed, const AnyVal& first) {
  const u32 per_block = numbers_per_block(values.type());
  const AnyVal self = global_id<u64>();
  const Block block = block_at(recipe.distribution, seed, first / per_block + self);
  for (u32 place = 0; place < per_block; ++place) {
    const AnyVal at = apply("wrapping_subtract", {self * per_block + place, first % per_block});
    values.store_if(at < values.size(), at,
                    number_at(recipe.distribution, values.type(), block, AnyVal(place).to<u32>()));
  }
}

void fill(const Stream& stream, const CallChecks& checks, Distribution distribution, const AnyBuffer& values,
          const Scalar<u64>& seed, const Scalar<u64>& first) {
  const AnyBuffer output = checks.output("values", values, values.type(), values.extent());
  const u32 per_block = numbers_per_block(values.type().scalar);
  static const KernelFamily kFillBlocks{"fill_random", fill_blocks};
  const Scalar<u64> blocks = ceil_div(first + values.extent(), per_block) - first / per_block;
  kFillBlocks.launch(stream, {{GroupSize().x}, distribution}, threads(blocks), {overwrite(output), seed, first});
}

}  // namespace
}  // namespace reprise::primitives

namespace reprise {

using lang::AnyVal;
using primitives::Distribution;

detail::Input detail::uniform_at(ScalarType type, const Input& seed, const Input& index) {
  return number_of(Distribution::uniform, type, AnyVal(seed), AnyVal(index));
}

detail::Input detail::normal_at(ScalarType type, const Input& seed, const Input& index) {
  return number_of(Distribution::normal, type, AnyVal(seed), AnyVal(index));
}

Val<Vec<u32, 4>> philox(const Val<Vec<u32, 4>>& counter, const Val<Vec<u32, 2>>& key) {
  const auto words = primitives::philox_block({counter[0], counter[1], counter[2], counter[3]}, key[0], key[1]);
  return vec(words[0].as<u32>(), words[1].as<u32>(), words[2].as<u32>(), words[3].as<u32>());
}

void fill_uniform(const Stream& stream, const AnyBuffer& values, const Scalar<u64>& seed, const Scalar<u64>& first) {
  detail::compound_call(stream, "fill_uniform", {values}, [&] {
    const primitives::CallChecks checks("fill_uniform");
    checks.numbers("values", values, Combine::add);
    fill(stream, checks, Distribution::uniform, values, seed, first);
  });
}

void fill_normal(const Stream& stream, const AnyBuffer& values, const Scalar<u64>& seed, const Scalar<u64>& first) {
  detail::compound_call(stream, "fill_normal", {values}, [&] {
    const primitives::CallChecks checks("fill_normal");
    checks.holds("values", values, ir::is_float, "floats");
    fill(stream, checks, Distribution::normal, values, seed, first);
  });
}

}  // namespace reprise
