#include "ir/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "ir/op_classes.hpp"
#include "ir/printer.hpp"
#include "ir/tiles.hpp"
#include "ir/uniformity.hpp"
#include "ir/verify_declarations.hpp"

namespace reprise::ir {
namespace {

constexpr bool is_number(ScalarType type) { return is_integer(type) || is_float(type); }
constexpr bool has_bits(ScalarType type) { return is_integer(type) || type == ScalarType::boolean; }
constexpr bool is_index(ScalarType type) { return type == ScalarType::u32 || type == ScalarType::u64; }
constexpr bool between(Op op, Op first, Op last) { return op >= first && op <= last; }

class BodyVerifier {
 public:
  explicit BodyVerifier(const Kernel& kernel) : kernel_(kernel), states_(kernel.value_types.size()) {}

  /// The jumps that a block may hold. A `loop`'s continuing block has none of its own.
  struct Context {
    u32 depth = 0;
    bool in_loop = false;
    bool may_return = true;
  };

  void verify_block(const Block& block, Context context) {
    const std::size_t outer_values = visible_.size();
    for (const Instruction& instruction : block) {
      current_ = &instruction;
      verify_fields(context);
      require(!is_jump(instruction.op) || &instruction == &block.back(), "must end its block");
      const bool gives_value = verify_operation(context);
      require(gives_value == (instruction.result != kNoValue), gives_value ? "lacks its result" : "gives no result");
      if (instruction.blocks.empty()) {
        if (gives_value) define();
      } else {
        verify_inner_blocks(instruction, context);
      }
    }
    hide_from(outer_values);
  }

 private:
  enum class State : u8 { undefined, visible, out_of_scope };

  void require(bool holds, std::string_view reason) const {
    if (!holds) throw kernel_error(kernel_, current_->location, fmt::format("{} {}", name_of(current_->op), reason));
  }
  void require_type(bool is_allowed) const {
    if (!is_allowed) require(false, fmt::format("does not take the type {}", name_of(current_->type)));
  }
  [[nodiscard]] ScalarType type_of(ValueId value) const {
    require(value < states_.size() && states_[value] == State::visible, "uses a value that is not visible there");
    return kernel_.value_types[value];
  }
  [[nodiscard]] ScalarType operand_type(std::size_t operand) const {
    require(operand < current_->operands.size(), "has too few operands");
    return type_of(current_->operands[operand]);
  }
  void require_operands(std::initializer_list<ScalarType> types) const {
    require(current_->operands.size() == types.size(), "has the wrong number of operands");
    std::size_t operand = 0;
    for (const ScalarType type : types) require(operand_type(operand++) == type, "has an operand of the wrong type");
  }
  void require_alike(std::size_t count, std::size_t first = 0) const {
    require(current_->operands.size() == first + count, "has the wrong number of operands");
    for (std::size_t operand = first; operand < first + count; ++operand) {
      require(operand_type(operand) == current_->type, "has an operand of the wrong type");
    }
  }
  [[nodiscard]] const Memory& memory() const {
    require(current_->target < kernel_.memories.size(), "names no array");
    return kernel_.memories[current_->target];
  }

  void define() {
    for (u32 lane = 0; lane < current_->lanes; ++lane) {
      const u64 value = u64{current_->result} + lane;
      require(value < states_.size() && states_[value] == State::undefined, "defines an unknown or an existing value");
      require(kernel_.value_types[value] == current_->type, "has a result of the wrong type");
      states_[value] = State::visible;
      visible_.push_back(static_cast<ValueId>(value));
    }
  }
  void hide_from(std::size_t first) {
    for (; visible_.size() > first; visible_.pop_back()) states_[visible_.back()] = State::out_of_scope;
  }

  void verify_fields(Context context) {
    const Instruction& instruction = *current_;
    const Op op = instruction.op;
    if (instruction.location.line != 0 && instruction.location.file >= kernel_.files.size()) {
      throw kernel_error(kernel_, {}, "has a source line in an unknown file");
    }
    if (++instructions_ > kMaxInstructions) {
      throw kernel_error(kernel_, {}, fmt::format("expected at most {} instructions", kMaxInstructions));
    }
    require(static_cast<u32>(op) < kOpCount, "is no operation");
    require(is_scalar(instruction.type), "has an unknown type");
    require(
        instruction.lanes == 1 || op == Op::load || op == Op::store || between(op, Op::tile_rows, Op::tile_multiply),
        "cannot have lanes");
    require(instruction.guard == kNoValue || (is_access(op) && type_of(instruction.guard) == ScalarType::boolean),
            "cannot have that guard");
    const std::size_t blocks = op == Op::if_ || op == Op::loop ? 2 : op == Op::for_ ? 1 : 0;
    require(instruction.blocks.size() == blocks, "has the wrong number of blocks");
    if (blocks != 0 && context.depth >= kMaxNesting)
      require(false, fmt::format("is nested more than {} deep", kMaxNesting));
  }

  void verify_inner_blocks(const Instruction& instruction, Context context) {
    ++context.depth;
    const std::size_t outer_values = visible_.size();
    if (instruction.op == Op::for_) define();
    if (instruction.op != Op::if_) context.in_loop = true;
    for (const Block& block : instruction.blocks) {
      verify_block(block, context);
      if (instruction.op == Op::loop) context.in_loop = context.may_return = false;
    }
    hide_from(outer_values);
  }

  /// These return whether the operation gives a value.
  bool verify_operation(Context context) const {
    const Op op = current_->op;
    if (is_source(op)) return verify_source();
    if (is_arithmetic(op)) return verify_arithmetic();
    if (is_access(op)) return verify_access();
    if (between(op, Op::barrier, Op::subgroup_ballot)) return verify_group_operation();
    if (is_tile_operation(op)) return verify_tile_operation();
    switch (op) {
      case Op::native: require(false, "is no operation of the kernel language"); break;
      case Op::tile_copy: verify_tile_copy(); return true;
      case Op::await_copies:
        require(current_->immediate <= kMostPendingCopies, "leaves too many batches pending");
        break;
      case Op::variable_load:
      case Op::variable_store:
        require(current_->target < kernel_.variables.size() && kernel_.variables[current_->target] == current_->type,
                "names no variable of its type");
        require_alike(op == Op::variable_store ? 1 : 0);
        return op == Op::variable_load;
      case Op::check_axis:
        static_cast<void>(memory());
        require_type(current_->type == ScalarType::boolean);
        require(is_index(operand_type(0)) && current_->immediate < 16, "has a malformed axis");
        require_operands({operand_type(0), operand_type(0)});
        return true;
      case Op::print:
      case Op::assert_: verify_message(); return false;
      case Op::if_: require_operands({ScalarType::boolean}); return false;
      case Op::for_:
        require_type(is_integer(current_->type));
        require_alike(3);
        return true;
      case Op::break_:
      case Op::continue_: require(context.in_loop, "is not in the body of a loop"); break;
      case Op::return_: require(context.may_return, "is in a loop's continuing block"); break;
      default: break;
    }
    require_alike(0);
    return false;
  }

  void verify_message() const {
    require(current_->target < kernel_.formats.size(), "names no format");
    std::size_t operand = 0;
    const auto take = [&](ScalarType type) { require(operand_type(operand++) == type, "does not match its format"); };
    if (current_->op == Op::assert_) take(ScalarType::boolean);
    for (const ElementType type : kernel_.formats[current_->target].arguments) {
      for (u32 lane = 0; lane < type.lanes; ++lane) take(type.scalar);
    }
    require(operand == current_->operands.size(), "does not match its format");
  }

  [[nodiscard]] bool verify_source() const {
    const Instruction& instruction = *current_;
    require_alike(0);
    switch (instruction.op) {
      case Op::constant:
        require(instruction.immediate <=
                    (instruction.type == ScalarType::boolean ? 1 : truncate(~u64{0}, instruction.type)),
                "has more bits than its type");
        break;
      case Op::argument:
        require(instruction.target < kernel_.parameters.size() &&
                    kernel_.parameters[instruction.target].kind == Parameter::Kind::scalar,
                "names no scalar parameter");
        require(u64{instruction.offset_bytes} + size_bytes(instruction.type) <=
                        kernel_.parameters[instruction.target].type.size_bytes &&
                    instruction.offset_bytes % size_bytes(instruction.type) == 0,
                "is misaligned or outside its parameter");
        break;
      case Op::memory_size:
      case Op::memory_address:
        require(memory().space == Space::buffer || instruction.op == Op::memory_size, "takes only buffers");
        require_type(instruction.type == ScalarType::u64);
        break;
      default:
        require_type(instruction.op <= Op::local_id ? is_index(instruction.type) : instruction.type == ScalarType::u32);
        require(instruction.immediate < 3, "has an axis other than 0, 1 and 2");
    }
    return true;
  }

  [[nodiscard]] bool verify_arithmetic() const {
    const Op op = current_->op;
    const ScalarType type = current_->type;
    if (between(op, Op::equal, Op::less_equal)) {
      require_type(type == ScalarType::boolean);
      require_operands({operand_type(0), operand_type(0)});
      require(op <= Op::not_equal || is_number(operand_type(0)), "cannot order bool");
    } else if (op == Op::select) {
      require_operands({ScalarType::boolean, type, type});
    } else if (op == Op::cast || op == Op::bitcast) {
      const ScalarType from = operand_type(0);
      require_operands({from});
      require(op == Op::cast || (is_number(from) && is_number(type) && size_bytes(from) == size_bytes(type)),
              "takes two numbers of one size");
    } else if (op >= Op::floor) {
      require_type(is_float(type));
      require_alike(op == Op::fma ? 3 : op == Op::copysign || op >= Op::pow ? 2 : 1);
    } else {
      const bool needs_integers = op == Op::remainder || op == Op::multiply_high || op >= Op::shift_left;
      require_type(needs_integers ? is_integer(type) : op >= Op::bit_and ? has_bits(type) : is_number(type));
      require_alike(op == Op::negate || op == Op::abs || op == Op::bit_not || op >= Op::popcount ? 1 : 2);
    }
    return true;
  }

  [[nodiscard]] bool verify_access() const {
    const Instruction& access = *current_;
    const Memory& array = memory();
    const u32 lane_bytes = size_bytes(access.type);
    const u32 bytes = access.lanes * lane_bytes;
    require(is_index(operand_type(0)), "takes an index of u32 or u64");
    require(std::has_single_bit(access.lanes) && bytes <= 16, "has lanes that are no power of two, or over 16 bytes");
    require(access.offset_bytes % bytes == 0 && array.element.alignment_bytes % lane_bytes == 0, "is misaligned");
    // Only a wide access may run on into later elements, and then by no more than a Vec's length.
    const u64 reach =
        access.lanes == 1 ? array.element.size_bytes : std::max(array.element.size_bytes, 16 * lane_bytes);
    require(u64{access.offset_bytes} + bytes <= reach, "is outside its element");
    require(access.op == Op::load || access.op == Op::atomic_load || array.space != Space::buffer ||
                kernel_.parameters[array.parameter].kind == Parameter::Kind::buffer,
            "writes a const buffer");

    require(access.immediate == 0 || (access.immediate == kIsEager && access.op == Op::load) ||
                (access.immediate == kMayBeLate && access.op == Op::store && array.space == Space::shared),
            "cannot be late or eager");
    if (access.op == Op::load || access.op == Op::store) {
      require_alike(access.op == Op::store ? access.lanes : 0, 1);
      return access.op == Op::load;
    }
    require(array.space != Space::local, "takes an element of a buffer or a Shared array, not of a Local one");
    require_type(lane_bytes >= 4 && (is_integer(access.type) || !between(access.op, Op::atomic_and, Op::atomic_xor)));
    require_alike(access.op == Op::atomic_load ? 0 : access.op == Op::atomic_compare_exchange ? 2 : 1, 1);
    return true;
  }

  [[nodiscard]] bool verify_group_operation() const {
    const ScalarType type = current_->type;
    switch (current_->op) {
      case Op::barrier:
      case Op::fence: require_alike(0); return false;
      case Op::group_any:
      case Op::subgroup_ballot:
        require_type(type == (current_->op == Op::group_any ? ScalarType::boolean : ScalarType::u64));
        require_operands({ScalarType::boolean});
        break;
      case Op::subgroup_shuffle: require_operands({type, ScalarType::u32}); break;
      default: {
        const auto is = [&](Op op) { return current_->immediate == static_cast<u64>(op); };
        const bool combines_bits = is(Op::bit_and) || is(Op::bit_or) || is(Op::bit_xor);
        require(combines_bits || is(Op::add) || is(Op::multiply) || is(Op::min) || is(Op::max),
                "cannot combine that way");
        require_type(combines_bits ? has_bits(type) : is_number(type));
        require_alike(1);
      }
    }
    return true;
  }

  [[nodiscard]] bool verify_tile_operation() const {
    const Instruction& instruction = *current_;
    const TileShape shape = TileShape::of(instruction);
    const auto require_none = [&](const std::string& mistake) { require(mistake.empty(), mistake); };
    const bool multiplies = instruction.op == Op::tile_multiply;
    require(
        instruction.immediate == (multiplies ? shape : TileShape{shape.type, shape.rows, shape.columns}).immediate(),
        "has a malformed shape");
    require_type(instruction.type == (multiplies ? shape.sum_type() : ScalarType::u32));
    if (instruction.op == Op::tile_index) {
      require_none(mistake_in_tile(shape));
      require_alike(2);
      return true;
    }
    require_none(mistake_in_sums(shape, kernel_.options.group_size));
    require(instruction.lanes == shape.rows * shape.columns / kernel_.options.group_size.x,
            "has the wrong number of lanes");
    if (!multiplies) {
      require_alike(0);
      return true;
    }
    require_none(mistake_in_tile(shape.a()));
    require(operand_type(0) == ScalarType::u32 && operand_type(1) == ScalarType::u32, "takes starts of u32");
    require_alike(instruction.lanes + (shape.a_is_held ? shape.inner / 2 : 0), 2);
    require_room(shape.type, std::max(shape.a_is_held ? 0 : shape.a().footprint(), shape.b().footprint()));
    return true;
  }

  void verify_tile_copy() const {
    const TileShape shape = TileShape::of(*current_);
    require(current_->immediate == TileShape{shape.type, shape.rows, shape.columns}.immediate(),
            "has a malformed shape");
    const std::string mistake = mistake_in_tile(shape);
    require(mistake.empty(), mistake);
    require_type(current_->type == ScalarType::boolean);
    require_operands({ScalarType::u32, ScalarType::u64, ScalarType::i64, ScalarType::i64});
    require_room(shape.type, shape.footprint());
  }

  void require_room(ScalarType type, u32 footprint) const {
    const Memory& array = memory();
    require(array.space == Space::shared && array.element == element_type(type) && array.count >= footprint &&
                array.count % (kTileAlignmentBytes / size_bytes(type)) == 0,
            "names no shared array that can hold its tiles");
  }

  const Kernel& kernel_;
  const Instruction* current_ = nullptr;
  std::vector<State> states_;
  std::vector<ValueId> visible_;
  u64 instructions_ = 0;
};

}  // namespace

void verify(const Kernel& kernel) {
  verify_declarations(kernel);
  BodyVerifier(kernel).verify_block(kernel.body, {});
  analyse_uniformity(kernel);
}

Error kernel_error(const Kernel& kernel, Location location, std::string_view reason) {
  const std::string where = location.line == 0 ? "" : " at " + describe(kernel, location);
  return {ErrorCode::compile_failed, fmt::format("kernel \"{}\"{}: {}", kernel.name, where, reason)};
}

}  // namespace reprise::ir
