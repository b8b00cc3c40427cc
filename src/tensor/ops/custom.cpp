#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include "base/errors.hpp"
#include "base/handles.hpp"
#include "ir/kernel_state.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/ops/type_rules.hpp"
#include "tensor/segments/lane.hpp"

namespace reprise {
namespace lazy {
namespace {

using detail::bad_argument;
using detail::Handles;

AnyScalar converted(const std::string& name, const AnyScalar& scalar, ElementType type) {
  try {
    return scalar.to(type);
  } catch (const Error& error) {
    throw bad_argument("apply", name, error.expected(), error.received());
  }
}

void require_fit(const std::string& name, const Parameter& parameter, const CustomArgument& argument) {
  const std::optional<CustomOutput>& output = Insides::output(argument);
  const bool is_scalar = Insides::scalar(argument).has_value();
  if (parameter.kind == Parameter::Kind::scalar) {
    if (!is_scalar)
      throw bad_argument("apply", name, "a scalar " + to_string(parameter.type),
                         output ? "a CustomOutput" : "a tensor");
    return;
  }
  const std::string expected = "a tensor of " + to_string(parameter.type);
  if (is_scalar || (output && parameter.kind == Parameter::Kind::const_buffer)) {
    throw bad_argument("apply", name, expected, is_scalar ? "a scalar" : "a CustomOutput, which nothing has written");
  }
  const ScalarType type = output ? output->type : tensor_of("apply", Insides::tensor(argument)).type();
  require_tensor_type("apply", type);
  if (ir::element_type(type) != parameter.type)
    throw bad_argument("apply", name, expected, fmt::format("one of {}", ir::name_of(type)));
}

}  // namespace
}  // namespace lazy

std::vector<Tensor> apply(const Stream& stream, const AnyKernel& kernel, const Grid& grid,
                          ListOf<CustomArgument> arguments) {
  using namespace lazy;
  const detail::KernelState& state = *Handles::state(kernel);
  if (state.error) throw Error(*state.error);
  const std::string callee = fmt::format("kernel \"{}\"", kernel.name());
  const std::span<const Parameter> parameters = kernel.parameters();
  if (arguments.size() != parameters.size()) {
    throw bad_argument("apply", "the number of arguments of " + callee, std::to_string(parameters.size()),
                       std::to_string(arguments.size()));
  }
  const bool is_in_groups = Handles::unit(grid) == detail::GridUnit::groups;
  if (state.effects.needs_whole_groups && !is_in_groups) {
    throw bad_argument("apply", "the grid of " + callee, "groups(...), as it has a barrier or a subgroup operation",
                       "threads(...)");
  }

  const Stream home = stream_for("apply", stream);
  std::vector<Operand> operands{Operand(Source::kernel, ScalarType::u8)};
  operands.front().kernel = &kernel;
  bool runs = true;
  for (const AnyScalar& count : Handles::counts(grid)) {
    runs = runs && count.is_known() && Handles::bits(count) != 0;
    operands.push_back(scalar_operand(converted("each count of the grid", count, element_type_of<u64>())));
  }
  // They keep the arrays that the operands point to.
  std::vector<Tensor> inputs;
  std::vector<Tensor> results;
  const bool is_counted_on_device = Handles::is_counted_on_device(grid);
  if (is_counted_on_device) {
    operands.push_back(shaped_operand(inputs.emplace_back(tensor(home, Handles::device_count(grid).slice(0, 1)))));
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const CustomArgument& argument = arguments[index];
    const std::string name = "argument " + std::to_string(index) + " of " + callee;
    require_fit(name, parameters[index], argument);
    if (const std::optional<AnyScalar>& scalar = Insides::scalar(argument)) {
      operands.push_back(scalar_operand(converted(name, *scalar, parameters[index].type)));
    } else if (const std::optional<CustomOutput>& output = Insides::output(argument)) {
      operands.push_back(
          shaped_operand(results.emplace_back(unmade("apply", home, output->type, output->shape)), Source::result));
      // An op that took over its memory would work in place, and so would not find it unwritten.
      array_of(results.back()).is_pinned = !runs || !state.effects.parameters[index].writes;
    } else if (parameters[index].kind == Parameter::Kind::buffer) {
      operands.push_back(shaped_operand(results.emplace_back(copy(Insides::tensor(argument), home)), Source::target));
    } else {
      operands.push_back(shaped_operand(inputs.emplace_back(dense(Insides::tensor(argument)))));
    }
  }
  const u8 flags = (is_in_groups ? kInGroups : 0) | (is_counted_on_device ? kIsCountedOnDevice : 0);
  Lane::of(home).append(home, {OpCode::custom, ScalarType::u8, {}, operands, flags});
  return results;
}

}  // namespace reprise
