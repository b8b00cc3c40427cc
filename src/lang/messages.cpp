// Tracing of prints and assertions.

#include "ir/message_format.hpp"
#include "lang/tracer.hpp"

namespace reprise::detail {
namespace {

using ir::MessageFormat;
using lang::Tracer;

void add_message(Tracer& tracer, ir::Instruction instruction, MessageFormat format,
                 std::initializer_list<Input> inputs) {
  for (const Input& input : inputs) {
    format.arguments.push_back(input.type);
    for (const ir::ValueId lane : tracer.parts(input)) instruction.operands.push_back(lane);
  }
  if (const std::string mistake = ir::mistake_in(format); !mistake.empty()) tracer.fail(mistake);
  std::vector<MessageFormat>& formats = tracer.kernel().formats;
  instruction.target = static_cast<u32>(formats.size());
  formats.push_back(std::move(format));
  tracer.statement(std::move(instruction));
}

}  // namespace

void trace::print(std::string_view format, std::initializer_list<Input> inputs, Line line) {
  add_message(Tracer::at(line), {.op = ir::Op::print}, {.text = std::string(format)}, inputs);
}

void trace::assertion(const Input& condition, std::string_view format, std::initializer_list<Input> inputs) {
  Tracer& tracer = Tracer::at(condition.line);
  add_message(tracer, {.op = ir::Op::assert_, .operands = {tracer.scalar(condition)}}, {.text = std::string(format)},
              inputs);
}

}  // namespace reprise::detail
