#include "primitives/fold.hpp"

#include <limits>

#include "ir/types.hpp"

namespace reprise::primitives {
namespace {

constexpr u32 kLoadsInFlight = 8;

}  // namespace

ScalarType accumulator_of(ScalarType type) {
  if (ir::size_bytes(type) >= 4) return type;
  return ir::is_float(type) ? ScalarType::f32 : ir::is_signed(type) ? ScalarType::i32 : ScalarType::u32;
}

void for_strided(const AnySpan& values, const AnyVal& first, const AnyVal& end, u32 stride,
                 detail::FunctionRef<void(const AnyVals&)> use) {
  const u32 step = kLoadsInFlight * stride;
  const AnyVal rest = first + (max(end, first) - first + (stride - 1)) / step * step;
  for_range(first, rest, step, [&](const AnyVal& at) {
    AnyVals batch;
    for (u32 turn = 0; turn < kLoadsInFlight; ++turn) batch.push_back(values.load(at.to<u64>() + turn * stride));
    use(batch);
  });
  for_range(rest, end, stride, [&](const AnyVal& at) { use({values.load(at)}); });
}

AnyVal Fold::identity() const {
  if (combine_ == Combine::multiply) return AnyVal(1).to(type());
  if (ir::is_float(element_)) {
    constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
    return AnyVal(combine_ == Combine::min ? kInfinity : combine_ == Combine::max ? -kInfinity : 0.0).to(type());
  }
  const u64 greatest = ir::truncate(~u64{0}, element_) >> (ir::is_signed(element_) ? 1U : 0U);
  u64 bits = 0;
  if (combine_ == Combine::min) bits = greatest;
  if (combine_ == Combine::max && ir::is_signed(element_)) bits = ~greatest;
  if (combine_ == Combine::bit_and) bits = ~u64{0};
  return AnyVal(ir::truncate(bits, type())).to(type());
}

AnyVal Fold::operator()(const AnyVal& a, const AnyVal& b) const {
  switch (combine_) {
    case Combine::add: return lang::apply(ir::is_float(element_) ? "add" : "wrapping_add", {a, b});
    case Combine::multiply: return lang::apply(ir::is_float(element_) ? "multiply" : "wrapping_multiply", {a, b});
    case Combine::min: return min(a, b);
    case Combine::max: return max(a, b);
    case Combine::bit_and: return a & b;
    case Combine::bit_or: return a | b;
    default: return a ^ b;
  }
}

AnyVal Fold::all(AnyVals elements) const {
  for (AnyVal& element : elements) element = element.to(type());
  for (std::size_t at = 0; at + 1 < elements.size(); at += 2) {
    elements.push_back((*this)(elements[at], elements[at + 1]));
  }
  return elements.back();
}

AnyVal Fold::strided(const AnySpan& values, const AnyVal& first, const AnyVal& end, u32 stride) const {
  const AnyVar total(identity());
  for_strided(values, first, end, stride,
              [&](const AnyVals& batch) { total.store((*this)(total.load(), all(batch))); });
  return total.load();
}

AnyVal Fold::across_lanes(std::string_view operation, const AnyVal& value) const {
  const detail::Value result = detail::trace::subgroup_combine(operation, value.input(), static_cast<u8>(combine_));
  return AnyVal(detail::Input{result, value.input().type, {}});
}

AnyVal Fold::over_subgroup(const AnyVal& value) const { return across_lanes("subgroup_reduce", value); }
AnyVal Fold::through_this_lane(const AnyVal& value) const { return across_lanes("subgroup_inclusive_scan", value); }

AnyVal Fold::range(const TileShape& shape, const AnySpan& values, const AnyVal& begin, const AnyVal& end) const {
  if (shape.is_serial()) return strided(values, begin, end, 1);
  return SubgroupTotals(*this, shape, over_subgroup(strided(values, begin + AnyVal(local_id()), end, shape.group_size)))
      .all();
}

SubgroupTotals::SubgroupTotals(const Fold& fold, const TileShape& shape, const AnyVal& total) : fold_(fold) {
  const AnySpan shared = AnySpan::shared(fold.type(), shape.subgroups());
  shared.store_if(AnyVal(subgroup_lane()) == shape.subgroup_size - 1, subgroup_id(), total);
  barrier();
  for (u32 subgroup = 0; subgroup < shape.subgroups(); ++subgroup) totals_.push_back(shared.load(subgroup));
}

AnyVal SubgroupTotals::between(const AnyVal& begin, const AnyVal& end) const {
  AnyVal result = fold_.identity();
  for (u32 subgroup = 0; subgroup < totals_.size(); ++subgroup) {
    result = select((begin <= subgroup) & (end > subgroup), fold_(result, totals_[subgroup]), result);
  }
  return result;
}

}  // namespace reprise::primitives
