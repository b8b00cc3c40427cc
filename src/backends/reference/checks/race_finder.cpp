#include "backends/reference/checks/race_finder.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ir/op_classes.hpp"

namespace reprise::reference {
namespace {

using ir::Op;

bool writes(Op op) { return op != Op::load && op != Op::atomic_load; }

bool conflict(Op first, Op second) {
  return (writes(first) || writes(second)) && !(ir::is_atomic(first) && ir::is_atomic(second));
}

std::vector<bool> find_watched(const ir::Kernel& kernel, std::span<const u64> arguments) {
  const std::size_t count = kernel.memories.size();
  std::vector<bool> is_written(count);
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (ir::is_access(instruction.op) && writes(instruction.op)) is_written[instruction.target] = true;
  });
  std::vector<std::pair<u64, u64>> ranges(count);
  for (std::size_t index = 0; index < count; ++index) {
    const ir::Memory& memory = kernel.memories[index];
    if (memory.space != ir::Space::buffer) continue;
    const u32 word = ir::first_word(kernel, memory.parameter);
    ranges[index] = {arguments[word], arguments[word] + arguments[word + 1] * memory.element.size_bytes};
  }
  std::vector<bool> is_watched(count);
  for (std::size_t written = 0; written < count; ++written) {
    if (!is_written[written] || kernel.memories[written].space == ir::Space::local) continue;
    for (std::size_t other = 0; other < count; ++other) {
      const bool overlaps =
          ranges[other].first < ranges[written].second && ranges[written].first < ranges[other].second;
      if (other == written || overlaps) is_watched[other] = true;
    }
  }
  return is_watched;
}

}  // namespace

RaceFinder::RaceFinder(const ir::Kernel& kernel, std::span<const u64> arguments, GroupValues values)
    : kernel_(kernel), values_(values), order_(values.width), is_watched_(find_watched(kernel, arguments)) {
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (!ir::is_access(instruction.op) || !is_watched_[instruction.target]) return;
    cell_bytes_ = std::min(cell_bytes_, ir::size_bytes(instruction.type));
  });
}

void RaceFinder::step(const ir::Instruction& instruction, std::span<const u32> active) {
  if (ir::is_group_operation(instruction.op)) order_.barrier();
  if (instruction.op != Op::fence) return;
  for (const u32 invocation : active) order_.fence(invocation);
}

void RaceFinder::access(const LaneAccess& access) {
  const ir::Instruction& instruction = access.instruction;
  if (access.place == nullptr || !is_watched_[instruction.target]) return;
  for (u32 byte = 0; byte < ir::size_bytes(instruction.type) && !race_; byte += cell_bytes_) access_cell(access, byte);
  if (ir::is_atomic(instruction.op)) order_.atomic(access.invocation, access.place, writes(instruction.op));
}

bool RaceFinder::is_ordered(const Record& record, const LaneAccess& access) const {
  if (record.deed.instruction == nullptr) return true;
  // Each group has shared arrays of its own, though here they all take one place.
  const bool is_shared = kernel_.memories[access.instruction.target].space == ir::Space::shared;
  if (is_shared && !order_.is_of_this_group(record.time)) return true;
  return order_.orders(record.deed.invocation, record.time, access.invocation);
}

void RaceFinder::access_cell(const LaneAccess& access, u32 first_byte) {
  const ir::Instruction& instruction = access.instruction;
  const Op op = instruction.op;
  const std::byte* place = access.place + first_byte;
  const u64 cell = reinterpret_cast<u64>(place) >> std::countr_zero(cell_bytes_);
  Page& page = pages_[cell / kCellsInPage];
  const u64 position = cell % kCellsInPage;
  const Record own{{&instruction, order_.id_of(access.invocation)}, order_.now()};

  const auto stores_what_is_there = [&] {
    const u64 bits = values_.operand(instruction, 1 + access.lane, access.invocation) >> (8 * first_byte);
    return std::memcmp(place, &bits, cell_bytes_) == 0;
  };
  for (const std::vector<Record>& plane : page) {
    if (plane.empty() || is_ordered(plane[position], access)) continue;
    const Deed& earlier = plane[position].deed;
    if (!conflict(earlier.instruction->op, op)) continue;
    if (op == Op::store && earlier.instruction->op == Op::store && stores_what_is_there()) continue;
    race_ = {earlier, own.deed, access.offset_bytes + first_byte};
    return;
  }

  const std::size_t first = op == Op::store ? kStores : writes(op) ? kAtomics : kLoads;
  const bool supersedes = page[first].empty() || is_ordered(page[first][position], access);
  std::vector<Record>& plane = page[supersedes ? first : first + 1];
  plane.resize(kCellsInPage);
  plane[position] = own;
}

}  // namespace reprise::reference
