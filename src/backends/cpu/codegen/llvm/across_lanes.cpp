#include "backends/cpu/codegen/llvm/across_lanes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "backends/cpu/codegen/llvm/arithmetic.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Op;

Value identity(Writer& w, const ir::Operation& combine) {
  const bool sums_floats = combine.op == Op::add && ir::is_float(combine.type);
  return w.constant(type_of(combine.type),
                    sums_floats ? ir::float_bits(-0.0, combine.type) : ir::identity_of(combine.op, combine.type));
}

std::vector<u64> lanes_from(u64 first, u32 count) {
  std::vector<u64> picks(count);
  std::iota(picks.begin(), picks.end(), first);
  return picks;
}

Value permute(Lanes& lanes, const Value& vector, const Value& from) {
  Writer& w = lanes.writer;
  if (!from.is_vector()) return w.extract(vector, w.binary("and", from, lanes.width - 1));
  if (lanes.module.has(InstructionSet::avx512))
    return w.call("llvm.x86.avx512.permvar.si.512", vector.type, {vector, from});
  if (lanes.module.has(InstructionSet::avx2)) return w.call("llvm.x86.avx2.permd", vector.type, {vector, from});
  Value result = vector;
  for (u32 lane = 0; lane < lanes.width; ++lane)
    result = w.insert(result, w.extract(vector, w.extract(from, w.constant(kI32, lane))), lane);
  return result;
}

Value exchange(Lanes& lanes, const ir::Instruction& instruction) {
  Writer& w = lanes.writer;
  const Value given = lanes.vector(instruction.operands[0]);
  if (instruction.op == Op::subgroup_ballot) return w.resize(w.bits_of(w.binary("and", lanes.mask, given)), 64);
  if (instruction.op == Op::subgroup_shuffle) return permute(lanes, given, lanes.get(instruction.operands[1]));
  const ir::Operation combine{static_cast<Op>(instruction.immediate), instruction.type};
  const Value terms = with_identity(w, combine, given, lanes.mask);
  if (instruction.op == Op::subgroup_reduce) return reduce_lanes(w, combine, terms);
  return scan_lanes(w, combine, terms, instruction.op == Op::subgroup_inclusive_scan);
}

/// A vector of narrow integers as whole words in scalar registers, from which a shift takes a lane. Else nothing.
/// Where speculative store bypass is off, as in many virtual machines, a lane that is read back from the stack waits
/// for the address of the store before it, and a histogram takes four times as long.
std::vector<Value> words_of(Writer& w, const Value& vector) {
  const u32 bits = vector.type.bits * vector.type.lanes;
  if (vector.type.kind != Type::Kind::integer || (vector.type.bits != 8 && vector.type.bits != 16) || bits < 32)
    return {};
  const Type word = integer_type(std::min(bits, 64U));
  const Type type = word.times(bits / word.bits);
  const Value all = w.emit(type, fmt::format("bitcast {} to {}", vector.typed(), type.text()));
  std::vector<Value> words;
  for (u32 index = 0; index < type.lanes; ++index) {
    // Through an empty instruction, or LLVM would see through the shifts and extract each lane from the vector.
    const Value part = w.extract(all, w.constant(kI32, index));
    words.push_back(
        w.emit(word, fmt::format(R"(call {} asm "", "=r,0"({}) nounwind readnone)", word.text(), part.typed())));
  }
  return words;
}

}  // namespace

Value with_identity(Writer& writer, const ir::Operation& combine, const Value& value, const Value& mask) {
  return writer.select(mask, value, identity(writer, combine));
}

Value reduce_lanes(Writer& writer, const ir::Operation& combine, Value vector) {
  for (u32 half = vector.type.lanes / 2; half > 0; half /= 2) {
    vector = write_arithmetic(
        writer, combine,
        {writer.shuffle(vector, vector, lanes_from(0, half)), writer.shuffle(vector, vector, lanes_from(half, half))});
  }
  return writer.extract(vector, writer.constant(kI32, 0));
}

Value scan_lanes(Writer& writer, const ir::Operation& combine, Value vector, bool is_inclusive) {
  const u32 width = vector.type.lanes;
  const Value identities = writer.splat(identity(writer, combine), width);
  const auto behind = [&](u32 distance) {
    return writer.shuffle(identities, vector, lanes_from(width - distance, width));
  };
  for (u32 distance = 1; distance < width; distance *= 2)
    vector = write_arithmetic(writer, combine, {behind(distance), vector});
  return is_inclusive ? vector : behind(1);
}

void write_subgroup_operation(Lanes& lanes, const ir::Instruction& instruction) {
  lanes.define(instruction.result, exchange(lanes, instruction));
}

Value for_each_lane(Writer& writer, const LaneLoop& loop, detail::FunctionRef<Value(const std::vector<Value>&)> body) {
  Writer& w = writer;
  const u32 width = loop.mask.type.lanes;
  const auto new_array = [&](Type type) { return w.allocate(u64{width} * type.size_bytes()); };
  std::vector<Value> arrays(loop.inputs.size());
  std::vector<std::vector<Value>> words;
  const auto lay_out_inputs = [&](bool is_unrolled) {
    words.clear();
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      const Value& input = loop.inputs[index];
      words.push_back(is_unrolled ? words_of(w, input) : std::vector<Value>());
      if (!input.is_vector() || !words.back().empty()) continue;
      if (arrays[index].text.empty()) arrays[index] = new_array(input.type);
      w.store(input, arrays[index]);
    }
  };
  const auto run_lane = [&](const Value& lane) {
    std::vector<Value> given = loop.inputs;
    for (std::size_t index = 0; index < given.size(); ++index) {
      if (!given[index].is_vector()) continue;
      const Type type = given[index].type.times(0);
      if (!words[index].empty()) {
        const u64 first_bit = lane.bits.value() * type.bits;
        given[index] = w.resize(w.binary("lshr", words[index][first_bit / 64], first_bit % 64), type.bits);
        continue;
      }
      // Volatile, or LLVM would extract the lane from its register, which costs more than this load.
      given[index] = w.emit(type, fmt::format("load volatile {}, {}", type.text(),
                                              w.offset(arrays[index], lane, type.size_bytes()).typed()));
    }
    return body(given);
  };
  const auto results_of = [&](const auto& make) { return loop.result ? std::vector{make()} : std::vector<Value>(); };
  const auto zeros = [&] { return w.constant(loop.result->times(width), 0); };

  const auto unrolled = [&] {
    lay_out_inputs(true);
    std::vector<Value> results = results_of(zeros);
    for (u32 lane = 0; lane < width; ++lane) {
      const Value result = run_lane(w.constant(kI64, lane));
      if (loop.result) results[0] = w.insert(results[0], result, lane);
    }
    return results;
  };
  const auto rolled = [&] {
    lay_out_inputs(false);
    const Value results = loop.result ? new_array(*loop.result) : Value{};
    if (loop.result) w.store(zeros(), results);
    const Slot left = w.slot(w.resize(w.bits_of(loop.mask), 64));
    const Label head = w.label();
    const Label end = w.label();
    w.begin(head);
    const Value bits = w.get(left);
    w.leave_unless(w.compare("ne", bits, 0), end);
    w.set(left, w.binary("and", bits, w.binary("sub", bits, 1)));
    const Value lane = w.call("llvm.cttz.i64", kI64, {bits, w.constant(kBool, 1)});
    const Value result = run_lane(lane);
    if (loop.result) w.store(result, w.offset(results, lane, result.type.size_bytes()));
    w.jump(head);
    w.begin(end);
    return results_of([&] { return w.load(loop.result->times(width), results); });
  };
  const std::vector<Value> results = loop.unrolls ? w.choose(w.all(loop.mask), unrolled, rolled) : rolled();
  return loop.result ? results[0] : Value{};
}

}  // namespace reprise::cpu::codegen
