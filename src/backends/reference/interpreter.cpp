#include "backends/reference/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "backends/reference/checks/launch_checker.hpp"
#include "backends/reference/loop_count.hpp"
#include "backends/reference/memory_values.hpp"
#include "backends/reference/subgroup.hpp"
#include "ir/evaluate.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/rewrite.hpp"
#include "ir/printer.hpp"

namespace reprise::reference {
namespace {

using ir::Instruction;
using ir::Op;

/// Invocations of one group, by their index in it, in ascending order.
using Invocations = std::vector<u32>;

/// The state of one launch.
class Interpreter {
 public:
  Interpreter(const ir::Kernel& kernel, const detail::LaunchGrid& grid, std::span<const u64> arguments,
              const std::atomic<bool>& is_cancelled, const ShadowMemory* shadow)
      : kernel_(kernel),
        arguments_(arguments),
        is_cancelled_(is_cancelled),
        group_size_{kernel.options.group_size.x, kernel.options.group_size.y, kernel.options.group_size.z} {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      thread_count_[axis] = grid.counts[axis] * (grid.unit == detail::GridUnit::groups ? group_size_[axis] : 1);
      group_count_[axis] = (thread_count_[axis] + group_size_[axis] - 1) / group_size_[axis];
    }
    const auto [x, y, z] = group_size_;
    width_ = y * z == 1 ? static_cast<u32>(std::min<u64>(x, thread_count_[0])) : x * y * z;
    for (u32 index = 0; index < width_; ++index) local_ids_.push_back({index % x, index / x % y, index / (x * y)});
    values_.resize(kernel.value_types.size() * width_);
    variables_.resize(kernel.variables.size() * width_);
    jumps_.resize(width_);
    bind_memories();
    if (shadow != nullptr) checker_.emplace(kernel, arguments, group_count_, GroupValues{values_, width_}, *shadow);
  }

  void run_launch(const ir::Block& once) {
    Invocations all(width_);
    std::iota(all.begin(), all.end(), 0U);
    run(once, all);
    for (group_id_[2] = 0; group_id_[2] < group_count_[2]; ++group_id_[2]) {
      for (group_id_[1] = 0; group_id_[1] < group_count_[1]; ++group_id_[1]) {
        for (group_id_[0] = 0; group_id_[0] < group_count_[0]; ++group_id_[0]) {
          if (is_cancelled_) return;
          run_group(all);
        }
      }
    }
    if (checker_) checker_->end_launch();
  }

 private:
  enum class Jump : u8 { none, to_next_turn, out_of_loop, out_of_kernel };

  struct Array {
    std::byte* start = nullptr;
    u64 count = 0;
    /// From one invocation's copy to the next, for a local array.
    u64 stride_bytes = 0;
    std::vector<u64> storage;
  };

  void bind_memories() {
    for (const ir::Memory& memory : kernel_.memories) {
      Array& array = arrays_.emplace_back();
      if (memory.space == ir::Space::buffer) {
        const u32 word = ir::first_word(kernel_, memory.parameter);
        array.start = reinterpret_cast<std::byte*>(arguments_[word]);
        array.count = arguments_[word + 1];
        continue;
      }
      const u64 size_bytes = (u64{memory.count} * memory.element.size_bytes + 15) / 16 * 16;
      array.count = memory.count;
      array.stride_bytes = memory.space == ir::Space::local ? size_bytes : 0;
      array.storage.resize((memory.space == ir::Space::local ? width_ : 1) * size_bytes / sizeof(u64));
      array.start = reinterpret_cast<std::byte*>(array.storage.data());
    }
  }

  void run_group(Invocations active) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const u64 left = thread_count_[axis] - group_id_[axis] * group_size_[axis];
      if (left < group_size_[axis]) std::erase_if(active, [&](u32 i) { return local_ids_[i][axis] >= left; });
    }
    std::ranges::fill(variables_, 0);
    std::ranges::fill(jumps_, Jump::none);
    for (Array& array : arrays_) std::ranges::fill(array.storage, kPoison);
    if (checker_) checker_->begin_group();
    run(kernel_.body, std::move(active));
  }

  /// One word for each invocation.
  u64* value(ir::ValueId id) { return &values_[std::size_t{id} * width_]; }
  u64* variable(u32 index) { return &variables_[std::size_t{index} * width_]; }
  /// An operand that the instruction lacks reads as its first, and is not used.
  const u64* operand(const Instruction& instruction, std::size_t index) {
    return value(instruction.operands[index < instruction.operands.size() ? index : 0]);
  }

  void run(const ir::Block& block, Invocations active) {
    for (const Instruction& instruction : block) {
      if (active.empty()) return;
      if (checker_) checker_->step(instruction, active);
      execute(instruction, active);
      if (!instruction.blocks.empty()) drop_those_that_jumped(active);
    }
  }

  void drop_those_that_jumped(Invocations& active) const {
    std::erase_if(active, [&](u32 i) { return jumps_[i] != Jump::none; });
  }

  void land(Jump jump, const Invocations& active) {
    for (const u32 i : active) {
      if (jumps_[i] == jump) jumps_[i] = Jump::none;
    }
  }

  void execute(const Instruction& instruction, const Invocations& active) {
    const Op op = instruction.op;
    if (ir::is_arithmetic(op)) return compute(instruction, active);
    if (ir::is_access(op)) return access(instruction, active);
    if (ir::is_subgroup_operation(op)) return in_each_subgroup(instruction, active);
    if (ir::is_group_operation(op)) return meet(instruction, active);
    if (ir::is_source(op)) {
      u64* result = value(instruction.result);
      for (const u32 i : active) result[i] = source(instruction, i);
    } else if (op == Op::variable_load) {
      copy(variable(instruction.target), value(instruction.result), active);
    } else if (op == Op::variable_store) {
      copy(operand(instruction, 0), variable(instruction.target), active);
    } else if (op == Op::if_) {
      branch(instruction, active);
    } else if (ir::is_loop(op)) {
      loop(instruction, active);
    } else if (ir::is_jump(op)) {
      const Jump jump = op == Op::continue_ ? Jump::to_next_turn
                        : op == Op::break_  ? Jump::out_of_loop
                                            : Jump::out_of_kernel;
      for (const u32 i : active) jumps_[i] = jump;
    } else if (op != Op::fence) {
      fail(instruction, "was not lowered");
    }
  }

  static void copy(const u64* from, u64* to, const Invocations& active) {
    for (const u32 i : active) to[i] = from[i];
  }

  [[nodiscard]] u64 source(const Instruction& instruction, u32 i) const {
    const u64 axis = instruction.immediate;
    switch (instruction.op) {
      case Op::constant: return instruction.immediate;
      case Op::argument: {
        const auto* bytes =
            reinterpret_cast<const std::byte*>(&arguments_[ir::first_word(kernel_, instruction.target)]);
        return load_value(bytes + instruction.offset_bytes, instruction.type);
      }
      case Op::memory_size: return arrays_[instruction.target].count;
      case Op::memory_address: return reinterpret_cast<u64>(arrays_[instruction.target].start);
      case Op::global_id: return group_id_[axis] * group_size_[axis] + local_ids_[i][axis];
      case Op::group_id: return group_id_[axis];
      case Op::group_count: return group_count_[axis];
      case Op::local_id: return local_ids_[i][axis];
      case Op::subgroup_lane: return i % kSubgroupSize;
      case Op::subgroup_id: return i / kSubgroupSize;
      default: return kSubgroupSize;
    }
  }

  void compute(const Instruction& instruction, const Invocations& active) {
    const ir::Operation operation{instruction.op, instruction.type, kernel_.value_types[instruction.operands[0]]};
    const u64* a = operand(instruction, 0);
    const u64* b = operand(instruction, 1);
    const u64* c = operand(instruction, 2);
    u64* result = value(instruction.result);
    for (const u32 i : active) result[i] = ir::evaluate(operation, a[i], b[i], c[i]);
  }

  void access(const Instruction& instruction, const Invocations& active) {
    const Array& array = arrays_[instruction.target];
    const u64 element_bytes = kernel_.memories[instruction.target].element.size_bytes;
    const u32 lane_bytes = ir::size_bytes(instruction.type);
    const u64 width_bytes = u64{instruction.lanes} * lane_bytes;
    const u64* indices = operand(instruction, 0);
    const u64* guard = instruction.guard == ir::kNoValue ? nullptr : value(instruction.guard);
    const auto place_for = [&](u32 i) -> std::byte* {
      if (guard != nullptr && guard[i] == 0) return nullptr;
      const u64 offset = indices[i] * element_bytes + instruction.offset_bytes;
      if (indices[i] < array.count && offset + width_bytes <= array.count * element_bytes) {
        std::byte* place = array.start + i * array.stride_bytes + offset;
        if ((reinterpret_cast<u64>(place) & (width_bytes - 1)) == 0) return place;
      }
      if (kernel_.options.bounds == Bounds::on) fail(instruction, "escaped its bounds check");
      return nullptr;
    };

    for (const u32 i : active) {
      std::byte* place = place_for(i);
      for (u32 lane = 0; lane < instruction.lanes; ++lane) {
        if (checker_) check(instruction, i, lane, place);
        if (instruction.op == Op::store) {
          if (place != nullptr) std::memcpy(place + lane * lane_bytes, &operand(instruction, 1 + lane)[i], lane_bytes);
        } else {
          value(instruction.result + lane)[i] = place == nullptr ? 0 : fetch(instruction, place + lane * lane_bytes, i);
        }
      }
    }
  }

  void check(const Instruction& instruction, u32 i, u32 lane, const std::byte* first_lane) {
    if (first_lane == nullptr) return checker_->access({instruction, i, lane});
    const Array& array = arrays_[instruction.target];
    const std::byte* place = first_lane + std::size_t{lane} * ir::size_bytes(instruction.type);
    checker_->access({instruction, i, lane, place, static_cast<u64>(place - array.start) - i * array.stride_bytes});
  }

  u64 fetch(const Instruction& instruction, std::byte* place, u32 i) {
    if (instruction.op == Op::load) return load_value(place, instruction.type);
    const auto apply = ir::size_bytes(instruction.type) == 4 ? apply_atomic<u32> : apply_atomic<u64>;
    return apply(instruction, place, operand(instruction, 1)[i], operand(instruction, 2)[i]);
  }

  /// Every invocation has finished all that comes before, so a barrier only has to count them.
  void meet(const Instruction& instruction, const Invocations& active) {
    if (active.size() != width_) fail(instruction, "was reached by only part of a group");
    if (instruction.op == Op::barrier) return;
    const u64* votes = operand(instruction, 0);
    std::fill_n(value(instruction.result), width_, *std::max_element(votes, votes + width_));
  }

  void in_each_subgroup(const Instruction& instruction, const Invocations& active) {
    for (std::size_t next = 0; next < active.size();) {
      const u32 first = active[next] / kSubgroupSize * kSubgroupSize;
      const u32 count = std::min(kSubgroupSize, width_ - first);
      next += count;
      if (next > active.size() || active[next - 1] != first + count - 1) {
        fail(instruction, "was reached by only part of a subgroup");
      }
      run_in_subgroup(instruction, count, operand(instruction, 0) + first, operand(instruction, 1) + first,
                      value(instruction.result) + first);
    }
  }

  void branch(const Instruction& instruction, const Invocations& active) {
    const u64* condition = operand(instruction, 0);
    for (const u64 arm : {0U, 1U}) {
      if (instruction.blocks[arm].empty()) continue;
      Invocations taking = active;
      std::erase_if(taking, [&](u32 i) { return condition[i] == arm; });
      run(instruction.blocks[arm], std::move(taking));
    }
  }

  void loop(const Instruction& instruction, const Invocations& active) {
    const bool is_counted = instruction.op == Op::for_;
    const auto count_of = [&](u32 i) {
      return LoopCount{instruction.type, operand(instruction, 1)[i], operand(instruction, 2)[i],
                       value(instruction.result)[i]};
    };
    Invocations running = active;
    if (is_counted) std::erase_if(running, [&](u32 i) { return !count_of(i).start(operand(instruction, 0)[i]); });
    while (!running.empty()) {
      if (is_cancelled_) {
        std::ranges::fill(jumps_, Jump::out_of_kernel);
        return;
      }
      run(instruction.blocks[0], running);
      land(Jump::to_next_turn, running);
      drop_those_that_jumped(running);
      if (is_counted) {
        std::erase_if(running, [&](u32 i) { return !count_of(i).advance(); });
      } else {
        run(instruction.blocks[1], running);
      }
    }
    land(Jump::out_of_loop, active);
  }

  [[noreturn]] void fail(const Instruction& instruction, const char* what) const {
    throw Error(ErrorCode::device_lost, "in kernel \"" + kernel_.name + "\", the " +
                                            std::string(name_of(instruction.op)) + " at " +
                                            ir::describe(kernel_, instruction.location) + " " + what);
  }

  const ir::Kernel& kernel_;
  std::span<const u64> arguments_;
  const std::atomic<bool>& is_cancelled_;

  std::array<u32, 3> group_size_;
  std::array<u64, 3> thread_count_{};
  std::array<u64, 3> group_count_{};
  std::array<u64, 3> group_id_{};
  /// The invocations in a group, or in the launch if that is smaller.
  u32 width_ = 0;
  std::vector<std::array<u32, 3>> local_ids_;

  std::vector<u64> values_;
  std::vector<u64> variables_;
  std::vector<Jump> jumps_;
  std::vector<Array> arrays_;
  std::optional<LaunchChecker> checker_;
};

}  // namespace

InterpretedProgram::InterpretedProgram(ir::Kernel kernel, const ShadowMemory* shadow)
    : kernel_(std::move(kernel)), shadow_(shadow) {
  std::vector<bool> is_fixed(kernel_.value_types.size());
  ir::rewrite(kernel_, [&](ir::Builder& builder, Instruction instruction) {
    const Op op = instruction.op;
    const bool fixed = ir::is_arithmetic(op)
                           ? std::ranges::all_of(instruction.operands, [&](ir::ValueId id) { return is_fixed[id]; })
                           : ir::is_source(op) && op != Op::global_id && op != Op::group_id;
    if (!fixed) return builder.append(std::move(instruction));
    is_fixed[instruction.result] = true;
    once_.push_back(std::move(instruction));
  });
}

void InterpretedProgram::run(detail::QueueIndex /*queue*/, const detail::LaunchGrid& grid,
                             std::span<const u64> arguments, const std::atomic<bool>& is_cancelled) const {
  Interpreter(kernel_, grid, arguments, is_cancelled, shadow_).run_launch(once_);
}

void InterpretedProgram::forget(detail::Address address, u64 size_bytes) const {
  if (shadow_ != nullptr) shadow_->forget(address, size_bytes);
}

}  // namespace reprise::reference
