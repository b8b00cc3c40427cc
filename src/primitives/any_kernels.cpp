#include "primitives/any_kernels.hpp"

#include "ir/types.hpp"

namespace reprise::primitives {

namespace trace = detail::trace;
using detail::Input;

Elements Elements::shared(ElementType element, u64 count) { return {trace::shared_array(element, count, {}), element}; }

detail::Lvalue Elements::place(const AnyVal& index) const {
  const Input position = (index.type() == ScalarType::structure ? index.to<u32>() : index).input();
  return trace::element(memory(), {&position, 1}, {});
}

Input Elements::get(const AnyVal& index) const { return {trace::load(place(index)), element_, {}}; }

void Elements::set(const AnyVal& index, const Input& value) const {
  trace::store(place(index), value.type == element_ ? value : AnyVal(value).to(type()).input());
}

AnyVal Elements::atomic_load(const AnyVal& index) const {
  return AnyVal(Input{trace::atomic("atomic_load", place(index), {}), element_, {}});
}

AnyVal Elements::atomic(std::string_view operation, const AnyVal& index, const AnyVal& value) const {
  return AnyVal(Input{trace::atomic(operation, place(index), {value.to(type()).input()}), element_, {}});
}

AnyVal bit_cast(ScalarType type, const AnyVal& value) {
  const ElementType element = ir::element_type(type);
  return AnyVal(Input{trace::extract(value.input(), 0, element), element, {}});
}

AnyVal subgroup_shuffle(const AnyVal& value, const AnyVal& lane) {
  return AnyVal(Input{trace::subgroup_shuffle(value.input(), lane.to<u32>().input()), value.input().type, {}});
}

AnyVal ballot(const AnyVal& condition, u32 subgroup_size) {
  const AnyVal bits = subgroup_ballot(condition.as<bool>());
  return subgroup_size <= 32 ? bits.to<u32>() : bits;
}

AnyVal earlier_lanes(u32 subgroup_size) {
  const ScalarType type = subgroup_size <= 32 ? ScalarType::u32 : ScalarType::u64;
  return (AnyVal(1).to(type) << AnyVal(subgroup_lane()).to(type)) - 1;
}

void loop_while(detail::FunctionRef<AnyVal()> condition, detail::FunctionRef<void()> body) {
  trace::while_loop([&] { return condition().input(); }, body, {});
}

void return_if(const AnyVal& condition) {
  when(condition, [] { trace::statement("return", {}); });
}

}  // namespace reprise::primitives
