#include "backends/cuda/tiles/background_copies.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "backends/cuda/tiles/natives.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/remove_dead_code.hpp"
#include "ir/tiles.hpp"

namespace reprise::cuda {
namespace {

using ir::Instruction;
using ir::Op;
using Kind = Native::Kind;

bool is_whole_chunk(const Instruction& access) {
  return access.lanes * ir::size_bytes(access.type) == 16 && access.offset_bytes == 0;
}

bool only_copies(const Instruction& store, const Instruction& load, const ir::Kernel& kernel) {
  if (load.op != Op::load || kernel.memories[load.target].space != ir::Space::buffer) return false;
  ir::ValueId next = load.result;
  return is_whole_chunk(store) && is_whole_chunk(load) &&
         std::all_of(store.operands.begin() + 1, store.operands.end(),
                     [&](ir::ValueId lane) { return lane == next++; });
}

bool is_product(const Instruction& instruction) {
  return is_native(instruction, Kind::multiply) || is_native(instruction, Kind::multiply_in_warp_group);
}

bool is_obstacle(const Instruction& instruction) {
  const Op op = instruction.op;
  return op == Op::await_copies || ir::is_group_operation(op) || ir::is_jump(op) || !instruction.blocks.empty();
}

void spread_among_products(ir::Block& block) {
  ir::Block old = std::exchange(block, {});
  std::deque<Instruction> copies;
  std::ptrdiff_t products_left = 0;
  bool starts_stretch = true;
  const auto issue_one_share_in = [&](std::ptrdiff_t shares) {
    for (auto share = (std::ssize(copies) + shares - 1) / shares; share > 0; --share) {
      block.push_back(std::move(copies.front()));
      copies.pop_front();
    }
  };
  for (auto at = old.begin(); at != old.end(); ++at) {
    if (std::exchange(starts_stretch, is_obstacle(*at))) {
      products_left = std::count_if(at, std::find_if(at, old.end(), is_obstacle), is_product);
    }
    std::ranges::for_each(at->blocks, spread_among_products);
    if (products_left != 0 && is_native(*at, Kind::copy)) {
      copies.push_back(std::move(*at));
      continue;
    }
    // A warp-group product follows its share of the copies, which so have longer to arrive. An H100 gains 1.6%.
    if (products_left != 0 && is_native(*at, Kind::begin_warp_group)) issue_one_share_in(products_left);
    block.push_back(std::move(*at));
    if (!is_product(block.back())) continue;
    const bool is_ahead = products_left > 1 && is_native(block.back(), Kind::multiply_in_warp_group);
    issue_one_share_in(is_ahead ? products_left - 1 : products_left);
    --products_left;
  }
}

}  // namespace

void copy_in_background(ir::Kernel& kernel) {
  const auto is_late = [](const Instruction& it) { return it.op == Op::store && it.immediate == ir::kMayBeLate; };
  if (!contains(kernel.body, is_late)) return;
  const std::vector<const Instruction*> definitions = ir::definitions_of(kernel);
  ir::walk(kernel.body, [&](Instruction& store) {
    if (!is_late(store)) return;
    const Instruction& load = *definitions[store.operands[1]];
    if (!only_copies(store, load, kernel)) return;
    store.op = Op::native;
    store.lanes = 1;
    store.immediate = Native{Kind::copy}.immediate();
    store.offset_bytes = load.target;
    store.operands = {store.operands[0], load.operands[0]};
    if (load.guard != ir::kNoValue) store.operands.push_back(load.guard);
  });
  ir::remove_dead_code(kernel);
  spread_among_products(kernel.body);
}

}  // namespace reprise::cuda
