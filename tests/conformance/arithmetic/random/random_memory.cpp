#include "conformance/arithmetic/random/random_memory.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ir/evaluate.hpp"

namespace reprise::test {

using ir::Instruction;
using ir::Op;
using ir::ValueId;
using Type = ScalarType;

namespace {

constexpr u32 kTallies = 3;

u32 group_invocations(const ir::Kernel& kernel) {
  const auto [x, y, z] = kernel.options.group_size;
  return x * y * z;
}

/// Struct elements are read as any type, and filled as words.
Type lane_type(ElementType element) { return element.scalar == Type::structure ? Type::u32 : element.scalar; }

u32 elements_in(const Instruction& access, ElementType element) {
  return std::max(access.lanes * ir::size_bytes(access.type) / element.size_bytes, 1U);
}

}  // namespace

RandomMemory::RandomMemory(RandomKernel& made, ir::Builder& builder, Dice& dice, RandomValues& values, ValueId id,
                           ValueId local_id)
    : made_(made), builder_(builder), dice_(dice), values_(values), id_(id), local_id_(local_id) {
  if (made.kernel.options.bounds == Bounds::on && dice.one_in(3))
    is_victim_ = values.with(Op::equal, id, dice.under(made.invocations));

  ElementType element = any_element();
  input_ = add_buffer(Parameter::Kind::const_buffer, element, 64 + dice.under(64));
  element = any_element();
  own_ = add_buffer(Parameter::Kind::buffer, element, dice.pick({1U, 2U, 4U, 16U}), made.invocations);
  Type type = values.any_type();
  if (ir::size_bytes(type) < 4) type = Type::u32;
  tally_op_ = ir::is_float(type) || dice.one_in(2) ? dice.pick({Op::atomic_add, Op::atomic_min, Op::atomic_max})
                                                   : dice.pick({Op::atomic_and, Op::atomic_or, Op::atomic_xor});
  tally_ = add_buffer(Parameter::Kind::buffer, ir::element_type(type), kTallies);
  std::ranges::fill(made.arguments.back(), std::byte(tally_op_ == Op::atomic_and ? 0xff : 0));

  element = any_element();
  local_ = add_array(ir::Space::local, element, 1 + dice.under(element == ir::element_type(element.scalar) ? 5 : 2));
  for (u32 index = 0; index < local_.count; ++index) fill_element(local_, builder.constant(Type::u32, index));
  if (!made.takes_groups) return;
  shared_ = add_array(ir::Space::shared, any_element(), group_invocations(made.kernel));
  shared_tally_ = add_array(ir::Space::shared, tally_.element, 1);
  builder.if_(values.with(Op::equal, local_id, 0), [&] {
    const ValueId start = builder.constant(type, tally_op_ == Op::atomic_and ? ~u64{0} : 0);
    builder.statement({.op = Op::store, .type = type, .target = shared_tally_.memory, .operands = {local_id, start}});
  });
  publish();
}

ElementType RandomMemory::any_element() {
  if (dice_.one_in(6)) return {Type::structure, 1, 8, dice_.pick({8U, 16U, 24U})};
  ElementType element = ir::element_type(values_.any_type());
  element.lanes = dice_.pick<u8>({1, 1, 1, 1, 1, 2, 3, 4});
  element.size_bytes *= element.lanes;
  return element;
}

RandomMemory::Array RandomMemory::add_buffer(Parameter::Kind kind, ElementType element, u32 count, u32 copies) {
  ir::Kernel& kernel = made_.kernel;
  const Type type = lane_type(element);
  Bytes& contents = made_.arguments.emplace_back(count * copies * element.size_bytes);
  for (std::size_t byte = 0; byte < contents.size(); byte += ir::size_bytes(type)) {
    u64 bits = dice_.value_of(type);
    // An atomic may change the bits of a NaN or a subnormal that it leaves in place.
    const f64 magnitude = ir::is_float(type) ? std::fabs(ir::float_value(bits, type)) : 1;
    if (kind == Parameter::Kind::buffer && (std::isnan(magnitude) || magnitude < 0x1p-100)) bits = 0;
    std::memcpy(&contents[byte], &bits, ir::size_bytes(type));
  }
  kernel.parameters.push_back({kind, element});
  kernel.memories.push_back({.element = element, .parameter = static_cast<u32>(kernel.parameters.size() - 1)});
  return {static_cast<u32>(kernel.memories.size() - 1), element, count};
}

RandomMemory::Array RandomMemory::add_array(ir::Space space, ElementType element, u32 count) {
  made_.kernel.memories.push_back({.space = space, .element = element, .count = count});
  return {static_cast<u32>(made_.kernel.memories.size() - 1), element, count};
}

void RandomMemory::fill_element(const Array& array, ValueId index) {
  const Type type = lane_type(array.element);
  for (u32 offset = 0; offset < array.element.size_bytes; offset += ir::size_bytes(type)) {
    builder_.statement({.op = Op::store,
                        .type = type,
                        .target = array.memory,
                        .offset_bytes = offset,
                        .operands = {index, values_.pick_settled(type)}});
  }
}

/// Chooses a type, lanes and an offset that suit the array's elements.
Instruction RandomMemory::shape_access(const Array& array, Op op) {
  const u32 element_bytes = array.element.size_bytes;
  Instruction access{.op = op,
                     .type = array.element.scalar == Type::structure ? values_.any_type() : array.element.scalar,
                     .target = array.memory};
  u32 width = ir::size_bytes(access.type);
  const auto may_double = [&] {
    const bool spans = element_bytes == ir::size_bytes(access.type) && array.element.scalar != Type::structure;
    return width < 16 && (spans ? 2U * access.lanes <= array.count : element_bytes % (2 * width) == 0);
  };
  while (op <= Op::store && may_double() && dice_.one_in(access.lanes == 1 ? 3 : 2)) {
    access.lanes = static_cast<u8>(2 * access.lanes);
    width *= 2;
  }
  access.offset_bytes = width * dice_.under(std::max(element_bytes / width, 1U));
  return access;
}

ValueId RandomMemory::aligned_index(const Array& array, const Instruction& access, Need need) {
  const u32 span = elements_in(access, array.element);
  const ValueId index = values_.pick_under(array.count / span, dice_.pick({Type::u32, Type::u32, Type::u64}), need);
  return span == 1 ? index : values_.with(Op::multiply, index, span);
}

ValueId RandomMemory::for_victim(ValueId good, ValueId bad) { return builder_.select(is_victim_, bad, good); }

/// For arrays where an index that strays but stays in range is no race.
ValueId RandomMemory::perhaps_astray(ValueId index) {
  if (is_victim_ == ir::kNoValue || dice_.one_in(3)) return index;
  const Type type = builder_.type_of(index);
  const ValueId none = builder_.constant(type, 0);
  const u64 by = dice_.pick<u64>({1, 1, 2, 16, 32, 64, ~u64{0}, ~u64{15}, u64{1} << 31U, u64{1} << 32U});
  return builder_.binary(Op::add, index, for_victim(none, builder_.constant(type, by)));
}

void RandomMemory::finish(Instruction access, ValueId index, Need need) {
  if (access.guard == ir::kNoValue && dice_.one_in(5)) access.guard = values_.condition(need);
  access.operands = {index};
  const u32 given = access.op == Op::store                                  ? access.lanes
                    : access.op == Op::atomic_compare_exchange              ? 2
                    : access.op == Op::load || access.op == Op::atomic_load ? 0
                                                                            : 1;
  for (u32 operand = 0; operand < given; ++operand) access.operands.push_back(values_.pick_settled(access.type));
  if (access.op == Op::store) return builder_.statement(std::move(access));
  const u32 lanes = access.lanes;
  const ValueId first = builder_.define(std::move(access));
  for (u32 lane = 0; lane < lanes; ++lane) values_.add(first + lane, need);
}

void RandomMemory::read(Need need) {
  const Array array =
      dice_.pick({input_, input_, need == Need::any ? local_ : input_, made_.takes_groups ? shared_ : input_});
  Instruction load = shape_access(array, Op::load);
  const auto astray = [&](ValueId index) { return need == Need::any ? perhaps_astray(index) : index; };
  const u32 way = elements_in(load, array.element) == 1 ? dice_.under(6) : 5;
  const auto size = [&](Type type) {
    return builder_.cast(type, builder_.define({.op = Op::memory_size, .type = Type::u64, .target = array.memory}));
  };
  if (way == 0) {
    // As `load_or` does, or with a guard that the victim gets past.
    const Type type = dice_.pick({Type::u32, Type::u64});
    const ValueId index = values_.pick_under(2 * array.count, type, need);
    load.guard = builder_.compare(Op::less, index, size(type));
    finish(std::move(load), dice_.one_in(2) ? astray(index) : index, need);
  } else if (way == 1) {
    // As a view does.
    const u32 columns = 1 + dice_.under(array.count);
    const auto on_axis = [&](u32 axis, u32 extent) {
      const ValueId index = astray(values_.pick_under(extent, Type::u32, need));
      const ValueId is_in = builder_.define({.op = Op::check_axis,
                                             .target = array.memory,
                                             .immediate = axis,
                                             .operands = {index, builder_.constant(Type::u32, extent)}});
      load.guard = axis == 0 ? is_in : builder_.binary(Op::bit_and, load.guard, is_in);
      return index;
    };
    const ValueId start = values_.with(Op::multiply, on_axis(0, array.count / columns), columns);
    const ValueId index = builder_.binary(Op::add, start, on_axis(1, columns));
    finish(std::move(load), index, need);
  } else {
    const ValueId index = astray(aligned_index(array, load, need));
    finish(std::move(load), index, need);
  }
}

void RandomMemory::read_along(ValueId counter, u32 limit) {
  Instruction load = shape_access(input_, Op::load);
  const u32 span = elements_in(load, input_.element);
  const u32 places = input_.count / span;
  ValueId index = counter;
  if (builder_.type_of(index) != Type::u32 || dice_.one_in(4)) index = builder_.cast(Type::u64, index);
  if (limit > places) {
    const u32 divisor = (limit + places - 1) / places;
    index = values_.with(Op::divide, index, divisor);
    limit = (limit - 1) / divisor + 1;
  }
  // Often the last turn reads the last element, so that one more is a fault.
  index = values_.with(Op::add, index, dice_.one_in(2) ? places - limit : dice_.under(places - limit + 1));
  finish(std::move(load), perhaps_astray(values_.with(Op::multiply, index, span)));
}

void RandomMemory::write() {
  if (dice_.one_in(3)) {
    Instruction store = shape_access(local_, Op::store);
    const ValueId index = perhaps_astray(aligned_index(local_, store, Need::any));
    return finish(std::move(store), index);
  }
  const Type type = own_.element.scalar;
  Op op = dice_.pick({Op::load, Op::store, Op::store});
  if (type != Type::structure && ir::size_bytes(type) >= 4 && dice_.one_in(2)) {
    op = ir::is_float(type) || dice_.one_in(2)
             ? dice_.pick(
                   {Op::atomic_min, Op::atomic_max, Op::atomic_exchange, Op::atomic_compare_exchange, Op::atomic_load})
             : dice_.pick({Op::atomic_add, Op::atomic_and, Op::atomic_or, Op::atomic_xor});
  }
  Instruction access = shape_access(own_, op);
  ValueId index = aligned_index(own_, access, Need::any);
  const Type index_type = builder_.type_of(index);
  index = builder_.binary(Op::add, index, values_.with(Op::multiply, builder_.cast(index_type, id_), own_.count));
  if (is_victim_ != ir::kNoValue && dice_.one_in(4)) {
    index =
        for_victim(index, builder_.constant(index_type, dice_.pick<u64>({own_.count * made_.invocations, ~u64{0}})));
  }
  // Relaxed atomics are not ordered with plain accesses to the same word unless a fence parts them.
  if (op > Op::store) builder_.statement({.op = Op::fence});
  finish(std::move(access), index);
  if (op > Op::store) builder_.statement({.op = Op::fence});
}

void RandomMemory::tally() {
  const Array& array = made_.takes_groups && dice_.one_in(2) ? shared_tally_ : tally_;
  const Type type = array.element.scalar;
  // Sums of small whole numbers are exact in any order.
  const bool sums_floats = ir::is_float(type) && tally_op_ == Op::atomic_add;
  builder_.define(
      {.op = tally_op_,
       .type = type,
       .target = array.memory,
       .operands = {values_.pick_under(array.count),
                    sums_floats ? builder_.cast(type, values_.pick_under(3)) : values_.pick_settled(type)}});
}

void RandomMemory::publish() {
  barrier();
  fill_element(shared_, local_id_);
  barrier();
}

void RandomMemory::read_shared_tally() {
  barrier();
  values_.add(builder_.define({.op = Op::load,
                               .type = tally_.element.scalar,
                               .target = shared_tally_.memory,
                               .operands = {builder_.constant(Type::u32, 0)}}),
              Need::uniform);
  barrier();
}

void RandomMemory::check_subgroup_operation() {
  const Op op = dice_.pick({Op::subgroup_reduce, Op::subgroup_inclusive_scan, Op::subgroup_exclusive_scan,
                            Op::subgroup_shuffle, Op::subgroup_ballot});
  const Type type = op == Op::subgroup_ballot ? Type::boolean : values_.any_type();
  Op combine = dice_.pick({Op::bit_and, Op::bit_or, Op::bit_xor});
  if (ir::is_float(type)) combine = dice_.pick({Op::add, Op::min, Op::max});
  if (ir::is_integer(type) && dice_.one_in(2)) combine = dice_.pick({Op::add, Op::multiply, Op::min, Op::max});
  const ValueId given =
      ir::is_float(type) && combine == Op::add ? builder_.cast(type, values_.pick_under(3)) : values_.pick(type);

  const Array all = add_array(ir::Space::shared, ir::element_type(type), shared_.count);
  builder_.statement({.op = Op::store, .type = type, .target = all.memory, .operands = {local_id_, given}});
  barrier();
  const ValueId lane = builder_.emit(Op::subgroup_lane, Type::u32, {});
  const ValueId size = builder_.emit(Op::subgroup_size, Type::u32, {});
  const ValueId first = builder_.binary(Op::multiply, builder_.emit(Op::subgroup_id, Type::u32, {}), size);
  ValueId lanes =
      builder_.binary(Op::min, size, builder_.binary(Op::subtract, builder_.constant(Type::u32, all.count), first));
  const auto given_by = [&](ValueId other) {
    return builder_.define(
        {.op = Op::load, .type = type, .target = all.memory, .operands = {builder_.binary(Op::add, first, other)}});
  };

  ValueId got = ir::kNoValue;
  ValueId expected = ir::kNoValue;
  if (op == Op::subgroup_shuffle) {
    const ValueId from = builder_.binary(Op::remainder, values_.pick(Type::u32), lanes);
    got = builder_.emit(op, type, {given, from});
    expected = given_by(from);
  } else {
    const bool is_ballot = op == Op::subgroup_ballot;
    if (is_ballot) combine = Op::bit_or;
    got = builder_.emit(op, is_ballot ? Type::u64 : type, {given}, is_ballot ? 0 : static_cast<u64>(combine));
    if (op == Op::subgroup_inclusive_scan) lanes = values_.with(Op::add, lane, 1);
    if (op == Op::subgroup_exclusive_scan) lanes = lane;
    const Type result_type = builder_.type_of(got);
    const u32 total = builder_.new_variable(result_type);
    const u32 next = builder_.new_variable(Type::u32);
    builder_.store_variable(total, builder_.constant(result_type, ir::identity_of(combine, result_type)));
    builder_.store_variable(next, builder_.constant(Type::u32, 0));
    builder_.loop([&] {
      const ValueId other = builder_.load_variable(next);
      builder_.if_(builder_.compare(Op::equal, other, lanes), [&] { builder_.statement({.op = Op::break_}); });
      ValueId term = builder_.cast(result_type, given_by(other));
      if (is_ballot) term = builder_.binary(Op::shift_left, term, builder_.cast(Type::u64, other));
      builder_.store_variable(total, builder_.binary(combine, builder_.load_variable(total), term));
      builder_.store_variable(next, values_.with(Op::add, other, 1));
    });
    expected = builder_.load_variable(total);
  }
  barrier();
  got = values_.bits_of(values_.settled(got));
  values_.add(builder_.compare(Op::equal, got, values_.bits_of(values_.settled(expected))));
}

}  // namespace reprise::test
