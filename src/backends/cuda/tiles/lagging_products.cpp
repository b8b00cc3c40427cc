#include "backends/cuda/tiles/lagging_products.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "backends/cuda/tiles/natives.hpp"
#include "ir/builder.hpp"
#include "ir/definitions.hpp"

namespace reprise::cuda {
namespace {

using ir::Instruction;
using ir::Op;
using Kind = Native::Kind;

/// The variables that get the results of `wait`, in order, or fewer if some have none.
std::vector<u32> variables_of(const Instruction& wait, const ir::Block& body) {
  std::map<ir::ValueId, u32> lanes;
  for (u32 lane = 0; lane < wait.lanes; ++lane) lanes[wait.result + lane] = lane;
  std::vector<u32> variables;
  for (const Instruction& it : body) {
    const auto lane = it.operands.empty() ? lanes.end() : lanes.find(it.operands[0]);
    if (lane == lanes.end()) continue;
    if (it.op == Op::bitcast) lanes[it.result] = lane->second;
    if (it.op == Op::variable_store && lane->second == variables.size()) variables.push_back(it.target);
  }
  return variables;
}

void wait_for(ir::Builder builder, std::span<const u32> variables) {
  Instruction wait{.op = Op::native,
                   .type = ScalarType::f32,
                   .lanes = static_cast<u8>(variables.size()),
                   .immediate = Native{Kind::wait_for_warp_group}.immediate()};
  for (const u32 variable : variables) wait.operands.push_back(builder.load_variable(variable));
  ir::ValueId sum = builder.define(std::move(wait));
  for (const u32 variable : variables) builder.store_variable(variable, sum++);
}

/// Gives the variables of each product that `block` leaves running.
std::vector<std::vector<u32>> finish_in(ir::Kernel& kernel, ir::Block& block, bool is_loop_body) {
  for (Instruction& instruction : std::exchange(block, {})) {
    std::vector<std::vector<u32>> running;
    for (ir::Block& inner : instruction.blocks) running = finish_in(kernel, inner, instruction.op == Op::for_);
    block.push_back(std::move(instruction));
    for (const std::vector<u32>& variables : running) wait_for({kernel, block}, variables);
  }
  std::vector<std::vector<u32>> running;
  for (Instruction& wait : block) {
    if (!is_native(wait, Kind::wait_for_earlier_products)) continue;
    if (std::vector<u32> variables = variables_of(wait, block); is_loop_body && variables.size() == wait.lanes) {
      running.push_back(std::move(variables));
    } else {
      wait.immediate = Native{Kind::wait_for_warp_group}.immediate();
    }
  }
  return running;
}

}  // namespace

void finish_lagging_products(ir::Kernel& kernel) {
  const auto lags = [](const Instruction& it) { return is_native(it, Kind::wait_for_earlier_products); };
  if (contains(kernel.body, lags)) finish_in(kernel, kernel.body, false);
}

}  // namespace reprise::cuda
