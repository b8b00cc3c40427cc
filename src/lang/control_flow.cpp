// Tracing of branches, loops and jumps.

#include "lang/tracer.hpp"

namespace reprise::detail {

using ir::Op;
using lang::Tracer;

void trace::branch(const Input& condition, FunctionRef<void()> then, const FunctionRef<void()>* otherwise) {
  const Line line = condition.line;
  Tracer& tracer = Tracer::at(line);
  const ir::Location location = tracer.location();
  const auto side = [&](FunctionRef<void()> fill) {
    ir::Block block = tracer.scoped(fill);
    if (block.empty()) {
      Tracer::at(line).fail(
          "an empty branch: a C++ `return` only leaves the lambda, so write rp::return_(), rp::break_() or "
          "rp::continue_()");
    }
    return block;
  };
  ir::Instruction instruction{.op = Op::if_, .operands = {tracer.scalar(condition)}};
  instruction.blocks.push_back(side(then));
  instruction.blocks.push_back(otherwise != nullptr ? side(*otherwise) : ir::Block());
  tracer.append_at(location, std::move(instruction));
}

Value trace::choose(const Input& condition, FunctionRef<Input()> if_true, FunctionRef<Input()> if_false) {
  Tracer& tracer = Tracer::at(condition.line);
  const ir::Location location = tracer.location();
  ir::Instruction instruction{.op = Op::if_, .operands = {tracer.scalar(condition)}};
  std::vector<u32> variables;
  for (const FunctionRef<Input()>& side : {if_true, if_false}) {
    instruction.blocks.push_back(tracer.scoped([&] {
      const Input result = side();
      const lang::Parts parts = Tracer::at(result.line).parts(result);
      while (variables.size() < parts.size()) variables.push_back(tracer.new_variable(tracer.type_of(parts.front())));
      for (std::size_t part = 0; part < parts.size(); ++part) tracer.store_variable(variables[part], parts[part]);
    }));
  }
  tracer.append_at(location, std::move(instruction));
  lang::Parts chosen;
  for (const u32 variable : variables) chosen.push_back(tracer.load_variable(variable));
  return tracer.add(std::move(chosen));
}

void trace::for_loop(const Input& begin, const Input& end, const Input& step, FunctionRef<void(Value)> body,
                     Line line) {
  Tracer& tracer = Tracer::at(line);
  const ir::Location location = tracer.location();
  ir::Instruction instruction{.op = Op::for_,
                              .type = begin.type.scalar,
                              .operands = {tracer.scalar(begin), tracer.scalar(end), tracer.scalar(step)}};
  instruction.result = static_cast<ir::ValueId>(tracer.kernel().value_types.size());
  tracer.kernel().value_types.push_back(instruction.type);
  instruction.blocks.push_back(tracer.scoped([&] { body(tracer.add(instruction.result)); }));
  tracer.append_at(location, std::move(instruction));
}

void trace::while_loop(FunctionRef<Input()> condition, FunctionRef<void()> body, Line line) {
  Tracer& tracer = Tracer::at(line);
  const ir::Location location = tracer.location();
  ir::Instruction instruction{.op = Op::loop};
  instruction.blocks.push_back(tracer.scoped([&] {
    const Input goes_on = condition();
    const ir::ValueId ends = tracer.unary(Op::bit_not, Tracer::at(line).scalar(goes_on));
    tracer.if_(ends, [&] { tracer.statement({.op = Op::break_}); });
    body();
  }));
  instruction.blocks.emplace_back();
  tracer.append_at(location, std::move(instruction));
}

void trace::statement(std::string_view operation, Line line) {
  Tracer::at(line).statement({.op = lang::op_named(operation)});
}

}  // namespace reprise::detail
