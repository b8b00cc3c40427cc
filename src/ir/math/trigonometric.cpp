#include <cmath>
#include <numbers>
#include <vector>

#include "ir/math/coefficients.hpp"
#include "ir/math/functions.hpp"

namespace reprise::ir::math {
namespace {

// |x| = quadrant * pi / 2 + angle, where the angle is at most about pi / 4. Only the quadrant's last two bits count.
struct Reduced {
  Expr quadrant;
  Pair angle;
};

// Cody and Waite's method.
Reduced reduce_moderate(Expr x) {
  const std::span<const f64> parts = kHalfPiParts.for_type_of(x);
  const Rounded quadrant = nearest_integer(x, 2 / std::numbers::pi);
  const Expr exact = multiply_add(quadrant.real, -parts[1], multiply_add(quadrant.real, -parts[0], x));
  const Pair angle = exact_sum(exact, quadrant.real * -parts[2]);
  return {quadrant.integer, exact_ordered_sum(angle.high, multiply_add(quadrant.real, -parts[3], angle.low))};
}

u64 word_of_two_over_pi(u32 index, u32 width) {
  if (width == 64) return kTwoOverPi.at(index);
  return kTwoOverPi.at(index / 2) >> (index % 2 == 0 ? 32 : 0);
}

// Three words of 2 / pi, as wide as `first_bit`, from that bit on. The IR has no constant arrays to index.
std::vector<Expr> window_of_two_over_pi(Expr first_bit, u32 greatest_first_bit) {
  const u32 width = size_bits(first_bit.type());
  std::vector<Expr> words;
  words.reserve(4);
  for (u32 word = 0; word < 4; ++word) words.push_back(first_bit.like(word_of_two_over_pi(word, width)));
  for (u32 first = 1; first <= greatest_first_bit / width; ++first) {
    const Expr is_reached = first_bit >= first * width;
    for (u32 word = 0; word < 4; ++word) {
      words[word] = select(is_reached, word_of_two_over_pi(first + word, width), words[word]);
    }
  }
  const Expr shift = first_bit & (width - 1);
  for (u32 word = 0; word < 3; ++word)
    words[word] = (words[word] << shift) | (words[word + 1] >> 1 >> (width - 1 - shift));
  words.pop_back();
  return words;
}

// Payne and Hanek's method: x * 2 / pi modulo 4 in fixed point, skipping the bits of 2 / pi that give multiples of 4.
Reduced reduce_huge(Expr x) {
  const int width = static_cast<int>(size_bits(x.type()));
  const u64 leading_one = u64{1} << fraction_bits(x);
  const Expr mantissa = (x.bits() & (leading_one - 1)) | leading_one;
  const int field_to_bit = 64 - 2 - fraction_bits(x) - exponent_bias(x);
  const std::vector<Expr> words = window_of_two_over_pi((x.bits() >> fraction_bits(x)) + field_to_bit,
                                                        static_cast<u32>(2 * exponent_bias(x) + field_to_bit));

  const Expr carried = apply(Op::multiply_high, mantissa, words[2]);
  const Expr low = mantissa * words[1] + carried;
  const Expr high =
      mantissa * words[0] + apply(Op::multiply_high, mantissa, words[1]) + (low < carried).cast(low.type());
  const Expr quadrant = (high + (u64{1} << (width - 3))) >> (width - 2);

  // Half a word fits a float, so the sum of the pieces is exact for as long as they cancel.
  const int half = width / 2;
  const u64 half_mask = (u64{1} << half) - 1;
  const auto piece = [&](Expr bits, int place) { return bits.cast(x.type()) * std::ldexp(1.0, 2 - place * half); };
  const Expr signed_high = (high - (quadrant << (width - 2))).bitcast(by_type(x, ScalarType::i32, ScalarType::i64));
  const Pair fraction = exact_sum(piece(signed_high >> half, 1), piece(high & half_mask, 2)) + piece(low >> half, 3) +
                        piece(low & half_mask, 4);
  const Pair angle = fraction * as_pair(x, kHalfPi);
  return {quadrant.cast(ScalarType::i32), exact_ordered_sum(angle.high, angle.low)};
}

Reduced reduce(Expr x) {
  const Expr magnitude = abs(x);
  const Reduced moderate = reduce_moderate(magnitude);
  const Variable quadrant(moderate.quadrant);
  const auto huge_angle = [&] {
    const Reduced huge = reduce_huge(magnitude);
    quadrant.set(huge.quadrant);
    return huge.angle;
  };
  const Pair angle = branch((magnitude > by_type(x, 0x1p12, 0x1p20)) & is_finite(x), huge_angle, moderate.angle);
  return {quadrant.get(), angle};
}

Expr sin_near_zero(const Pair& x) {
  const Expr z = x.high * x.high;
  return x.high + multiply_add(x.high * z, polynomial(z, kSin), x.low);
}

Expr cos_near_zero(const Pair& x) {
  const Expr z = x.high * x.high;
  const Pair leading = exact_ordered_sum(z.like(1), z * -0.5);
  return leading.high + multiply_add(z * z, polynomial(z, kCos), multiply_add(-x.high, x.low, leading.low));
}

Expr sin_in_quadrant(Expr quadrant, const Pair& angle) {
  return negate_if((quadrant & 2) != 0, select((quadrant & 1) != 0, cos_near_zero(angle), sin_near_zero(angle)));
}

}  // namespace

Expr sin(Expr x) {
  const auto [quadrant, angle] = reduce(x);
  return negate_if(sign_bit(x), sin_in_quadrant(quadrant, angle));
}

Expr cos(Expr x) {
  const auto [quadrant, angle] = reduce(x);
  return sin_in_quadrant(quadrant + 1, angle);
}

Expr tan(Expr x) {
  const auto [quadrant, angle] = reduce(x);
  const Expr sine = sin_near_zero(angle);
  const Expr cosine = cos_near_zero(angle);
  const Expr is_odd = (quadrant & 1) != 0;
  return negate_if(sign_bit(x), quotient(select(is_odd, -cosine, sine), select(is_odd, sine, cosine)));
}

}  // namespace reprise::ir::math
