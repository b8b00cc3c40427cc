#include "calculation.hpp"

#include "ir/kernel_state.hpp"
#include "ir/math/expression.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using ir::math::Expr;
using S = ScalarType;

Expr from_word(Expr word, S type) {
  if (type == S::boolean) return word != 0;
  return word.cast(ir::unsigned_of_size(ir::size_bytes(type))).bitcast(type);
}

Expr to_word(Expr value) { return (value.type() == S::boolean ? value : value.bits()).cast(S::u64); }

struct Row {
  Expr number;
  std::array<Expr, 3> words;
  ir::math::Variable result;
};

void calculate(const Row& row, const Calculation& calculation) {
  ir::Builder& builder = row.number.builder();
  const auto [op, type, operand_type] = calculation.operation;
  ir::Instruction instruction{.op = op, .type = type};
  for (u32 index = 0; index < operand_count(op); ++index) {
    instruction.operands.push_back(calculation.is_constant.at(index)
                                       ? builder.constant(operand_type, calculation.inputs.at(0).at(index))
                                       : from_word(row.words.at(index), operand_type).id());
  }
  row.result.set(to_word({builder, builder.define(instruction)}));
}

// A tree of branches around one store, since a store for each operation takes lavapipe long to compile.
void choose(const Row& row, std::span<const Calculation> calculations, std::size_t first) {
  if (calculations.size() == 1) return calculate(row, calculations[0]);
  const std::size_t half = calculations.size() / 2;
  row.number.builder().if_((row.number < first + half).id(), [&] { choose(row, calculations.first(half), first); },
                           [&] { choose(row, calculations.subspan(half), first + half); });
}

}  // namespace

u32 operand_count(Op op) {
  if (op == Op::fma) return 3;
  const bool is_unary = op == Op::negate || op == Op::abs || op == Op::bit_not ||
                        (op >= Op::popcount && op <= Op::reverse_bits) ||
                        (op >= Op::cast && op <= Op::tgamma && op != Op::copysign);
  return is_unary ? 1 : 2;
}

ir::Kernel kernel_for(std::span<const Calculation> calculations, Math math) {
  const ElementType word = ir::element_type(S::u64);
  ir::Kernel kernel{.name = "calculate",
                    .options = {.math = math},
                    .parameters = {{Parameter::Kind::const_buffer, word}, {Parameter::Kind::buffer, word}},
                    .memories = {{.element = word, .parameter = 0}, {.element = word, .parameter = 1}}};
  ir::Builder builder(kernel, kernel.body);
  const Expr id(builder, builder.emit(Op::global_id, S::u32, {}));
  const auto load = [&](u32 column) {
    return id.with_id(builder.define({.op = Op::load, .type = S::u64, .operands = {(id * 4 + column).id()}}));
  };
  const Expr number = load(0);
  const Row row{number.cast(S::u32), {load(1), load(2), load(3)}, ir::math::Variable(number)};
  choose(row, calculations, 0);
  builder.statement({.op = Op::store, .type = S::u64, .target = 1, .operands = {id.id(), row.result.get().id()}});
  return kernel;
}

void run(const Stream& stream, const ir::Kernel& kernel, std::span<Calculation> calculations) {
  std::vector<u64> rows;
  for (u64 number = 0; number < calculations.size(); ++number) {
    for (const auto& [a, b, c] : calculations[number].inputs) rows.insert(rows.end(), {number, a, b, c});
  }
  const Buffer<u64> out = stream.alloc<u64>(rows.size() / 4);
  const std::array<Argument, 2> arguments{stream.upload(rows), out};
  stream.launch(detail::make_kernel(kernel), threads(out.size()), arguments);

  const std::vector<u64> results = stream.read(out);
  const u64* next = results.data();
  for (Calculation& calculation : calculations) {
    calculation.results.assign(next, next + calculation.inputs.size());
    next += calculation.inputs.size();
  }
}

}  // namespace reprise::test
