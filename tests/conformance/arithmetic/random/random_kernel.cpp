#include "conformance/arithmetic/random/random_kernel.hpp"

#include <optional>
#include <string>

#include "conformance/arithmetic/random/random_memory.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using ir::ValueId;
using Type = ScalarType;

constexpr u32 kMostDepth = 3;
constexpr u32 kScalarBytes = 32;

/// Writes the statements. Each has a source line of its own, so that a fault's message names one.
class Generator {
 public:
  Generator(RandomKernel& made, const Recipe& recipe)
      : made_(made),
        recipe_(recipe),
        dice_(recipe.seed),
        builder_(made.kernel, made.kernel.body),
        values_(builder_, dice_, recipe) {}

  void generate() {
    choose_launch();
    declare_parameters();
    add_ids();
    memory_.emplace(made_, builder_, dice_, values_, id_, local_id_);
    for (u32 count = 0; count < 3; ++count) {
      variables_.push_back({builder_.new_variable(values_.any_type()), count == 0 ? Need::uniform : Need::any});
    }
    // Most kernels are small, since a driver's compiler takes all of a long run's time.
    budget_ = dice_.one_in(10) ? 6 + dice_.under(30) : 2 + dice_.under(4);
    memory_->read(Need::any);
    while (budget_ > 0) statement({});
    for (const Variable& variable : variables_) values_.add(builder_.load_variable(variable.index));
    if (made_.takes_groups) memory_->read_shared_tally();
    show(values_.leave(0));
    made_.arguments[0].resize(made_.results.size() * made_.invocations * sizeof(u64));
  }

 private:
  struct Variable {
    u32 index;
    Need agreement;
  };
  struct Context {
    u32 depth = 0;
    /// Whether the whole group gets here together.
    Need control = Need::uniform;
    /// The same of the turns of the loop that a jump would leave.
    std::optional<Need> loop;
    bool may_return = true;
  };

  Need any_need() { return dice_.one_in(3) ? Need::uniform : Need::any; }

  void choose_launch() {
    ir::Kernel& kernel = made_.kernel;
    kernel.name = "random_" + std::to_string(recipe_.seed);
    kernel.files = {"random.cpp"};
    kernel.options = {.group_size = dice_.pick<GroupSize>({{32}, {64}, {64}, {40}, {7}, {128}, {8, 8}, {5, 3, 2}, {1}}),
                      .bounds = dice_.one_in(8) ? Bounds::off : Bounds::on,
                      .math = dice_.one_in(4) ? Math::standard : Math::strict};
    made_.takes_groups = dice_.one_in(2);
    const auto [x, y, z] = kernel.options.group_size;
    group_size_ = {x, y, z};
    made_.invocations = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const u32 most_groups = axis == 0 || dice_.one_in(6) ? 2 : 1;
      made_.counts[axis] = 1 + dice_.under(most_groups * (made_.takes_groups ? 1 : group_size_[axis]));
      extents_[axis] = static_cast<u32>(made_.counts[axis]) * (made_.takes_groups ? group_size_[axis] : 1);
      made_.invocations *= extents_[axis];
    }
  }

  void declare_parameters() {
    ir::Kernel& kernel = made_.kernel;
    kernel.parameters = {{Parameter::Kind::buffer, ir::element_type(Type::u64)},
                         {Parameter::Kind::scalar, {Type::structure, 1, 8, kScalarBytes}}};
    kernel.memories = {{.element = ir::element_type(Type::u64)}};
    made_.arguments = {Bytes(), Bytes(kScalarBytes)};
    for (std::byte& byte : made_.arguments[1]) byte = static_cast<std::byte>(dice_.value_of(Type::u8));
    for (u32 count = 0; count < 3; ++count) {
      const Type type = count == 0 ? values_.float_type() : values_.integer_type();
      const u32 offset = dice_.under(kScalarBytes / ir::size_bytes(type)) * ir::size_bytes(type);
      values_.add(builder_.define({.op = Op::argument, .type = type, .target = 1, .offset_bytes = offset}),
                  Need::uniform);
    }
  }

  void add_ids() {
    const auto flattened = [&](Op op, const std::array<u32, 3>& sizes) {
      ValueId flat = builder_.emit(op, Type::u32, {}, 2);
      for (const u32 axis : {1U, 0U}) {
        const ValueId start = values_.with(Op::multiply, flat, sizes[axis]);
        flat = builder_.binary(Op::add, start, builder_.emit(op, Type::u32, {}, axis));
      }
      return values_.add(flat);
    };
    id_ = flattened(Op::global_id, extents_);
    local_id_ = flattened(Op::local_id, group_size_);
    values_.add(builder_.emit(Op::global_id, Type::u64, {}));
    values_.add(builder_.emit(Op::group_id, dice_.pick({Type::u32, Type::u64}), {}), Need::uniform);
    values_.add(builder_.emit(Op::group_count, Type::u32, {}, dice_.under(3)), Need::uniform);
  }

  /// An exact result also takes in what earlier turns of a loop left.
  void keep(Result result, ValueId bits, bool is_in_loop) {
    const ValueId index = values_.with(Op::add, id_, made_.results.size() * made_.invocations);
    made_.results.push_back(result);
    if (is_in_loop) bits = mixed(builder_.define({.op = Op::load, .type = Type::u64, .operands = {index}}), bits);
    builder_.statement({.op = Op::store, .type = Type::u64, .operands = {index, bits}});
  }

  ValueId mixed(ValueId digest, ValueId bits) {
    return builder_.binary(Op::add, values_.with(Op::multiply, digest, 0x9e3779b1), bits);
  }

  void show(const std::vector<ValueId>& values, bool is_in_loop = false) {
    ValueId digest = ir::kNoValue;
    for (const ValueId value : values) {
      const ValueId bits = values_.bits_of(values_.settled(value));
      if (recipe_.shows_each_value) keep({.value = value}, bits, is_in_loop);
      const ValueId low = builder_.cast(Type::u32, bits);
      digest = digest == ir::kNoValue ? low : mixed(digest, low);
      if (ir::size_bytes(builder_.type_of(value)) == 8)
        digest = mixed(digest, builder_.cast(Type::u32, values_.with(Op::shift_right, bits, 32)));
    }
    if (digest != ir::kNoValue) keep({.value = digest}, builder_.cast(Type::u64, digest), is_in_loop);
  }

  template <class First>
  void block(Context context, u32 statements, const First& first, std::optional<Op> jump = std::nullopt) {
    const std::size_t outer = values_.count();
    ++context.depth;
    first();
    for (u32 count = 0; count < statements; ++count) statement(context);
    show(values_.leave(outer), context.loop.has_value());
    if (jump) builder_.statement({.op = *jump});
  }

  void statement(const Context& context) {
    builder_.set_location({.line = ++line_});
    const bool may_nest = context.depth < kMostDepth && budget_ > 0;
    budget_ -= budget_ > 0 ? 1 : 0;
    const u32 kind = dice_.under(32);
    if (kind < 3) return memory_->read(any_need());
    if (kind < 6) return memory_->write();
    if (kind < 7) return memory_->tally();
    if (kind < 11) return use_variable(context);
    if (kind < 12) return approximate();
    if (kind < 16 && may_nest) return branch(context);
    if (kind >= 16 && kind < 19 && may_nest) return dice_.one_in(3) ? open_loop(context) : counted_loop(context);
    if (kind >= 19 && kind < 22 && made_.takes_groups && context.control == Need::uniform) return cooperate();
    values_.compute(any_need());
    values_.compute(Need::any);
  }

  void use_variable(const Context& context) {
    const Variable variable = dice_.pick(variables_);
    values_.add(builder_.load_variable(variable.index), variable.agreement);
    if (variable.agreement > context.control) return;
    values_.compute(variable.agreement);
    builder_.store_variable(variable.index, values_.pick(made_.kernel.variables[variable.index], variable.agreement));
  }

  /// An inexact value goes straight to a result, and never into scope.
  void approximate() {
    Op op = dice_.pick({Op::divide, Op::sqrt, Op::fma, Op::multiply});
    // A math function expands to hundreds of instructions.
    if (!has_math_function_ && dice_.one_in(3)) {
      op = static_cast<Op>(static_cast<u32>(Op::rsqrt) +
                           dice_.under(static_cast<u32>(Op::fmod) - static_cast<u32>(Op::rsqrt) + 1));
      has_math_function_ = true;
    }
    ir::Instruction instruction{.op = op, .type = values_.float_type()};
    const Type type = instruction.type;
    const u32 operands = op == Op::fma ? 3 : op < Op::fma || op >= Op::pow ? 2 : 1;
    for (u32 operand = 0; operand < operands; ++operand) instruction.operands.push_back(values_.pick(type));
    const ValueId value = builder_.define(std::move(instruction));
    keep({value, op, type}, values_.bits_of(value), false);
  }

  void cooperate() {
    switch (dice_.under(5)) {
      case 0: return memory_->publish();
      case 1: return memory_->read_shared_tally();
      case 2: values_.add(builder_.emit(Op::group_any, Type::boolean, {values_.condition()}), Need::uniform); return;
      default: return memory_->check_subgroup_operation();
    }
  }

  void branch(Context context) {
    const Need need = any_need();
    const ValueId condition = values_.condition(need);
    context.control = std::min(context.control, need);
    // A jump must not part invocations that will meet.
    std::optional<Op> jump;
    if (context.loop && *context.loop <= context.control && dice_.one_in(2)) {
      jump = dice_.pick({Op::break_, Op::continue_});
    } else if (context.may_return && (!made_.takes_groups || context.control == Need::uniform) &&
               dice_.one_in(made_.takes_groups ? 8 : 5)) {
      jump = Op::return_;
    }

    const u32 statements = 1 + dice_.under(3);
    const bool has_otherwise = dice_.one_in(2);
    builder_.if_(
        condition, [&] { block(context, statements, [&] { values_.add(values_.condition()); }, jump); },
        [&] { block(context, has_otherwise ? 2 : 0, [] {}); });
  }

  static Context inside_loop(Context context, Need need, bool takes_groups) {
    // Where nobody meets, a loop may lose invocations to any jump, and so counts as divergent.
    context.control = takes_groups ? std::min(context.control, need) : Need::any;
    context.loop = context.control;
    return context;
  }

  void counted_loop(const Context& outer) {
    const Need need = any_need();
    Context context = inside_loop(outer, need, made_.takes_groups);
    const Type type = dice_.one_in(2) ? Type::u32 : values_.integer_type();
    const u32 way = dice_.under(outer.depth == 0 ? 9 : 8);
    std::vector<ValueId> range;
    u32 limit = 0;
    if (way < 2) {
      // A few turns from anywhere, which may pass an edge of the type.
      const ValueId begin = values_.pick(type, need);
      const u64 sign = ir::is_signed(type) && dice_.one_in(2) ? ~u64{0} : 1;
      const ValueId length = values_.with(Op::multiply, values_.pick_under(6, type, need), sign);
      range = {begin, builder_.binary(Op::add, begin, length),
               values_.with(Op::multiply, values_.pick_under(4, type, need), sign)};
    } else if (way < 3) {
      // A few steps so long that the last one would wrap.
      const u64 step = u64{dice_.pick({2U, 3U, 5U, 6U})} << (ir::size_bits(type) - 3);
      range = {values_.pick(type, need), values_.pick(type, need), builder_.constant(type, step)};
    } else {
      // One of these is long enough to run in several stretches.
      const bool is_long = way == 8 && ir::size_bytes(type) > 1 && !has_long_loop_;
      has_long_loop_ |= is_long;
      limit = is_long ? 2100 + dice_.under(100) : 2 + dice_.under(5);
      const ValueId shortfall = dice_.one_in(3) ? builder_.constant(type, 0) : values_.pick_under(3, type, need);
      range = {values_.pick_under(3, type, need),
               builder_.binary(Op::subtract, builder_.constant(type, limit), shortfall),
               builder_.constant(type, dice_.pick({1U, 1U, 2U}))};
      if (is_long) context = inside_loop({.depth = kMostDepth, .may_return = false}, Need::any, true);
    }

    const auto counter = static_cast<ValueId>(made_.kernel.value_types.size());
    made_.kernel.value_types.push_back(type);
    const u32 statements = limit > 100 ? 1 : 1 + dice_.under(4);
    ir::Block body = builder_.nested([&] {
      block(context, statements, [&] {
        values_.add(counter, std::min(need, *context.loop));
        if (limit != 0) memory_->read_along(counter, limit);
      });
    });
    builder_.statement(
        {.op = Op::for_, .type = type, .result = counter, .operands = range, .blocks = {std::move(body)}});
  }

  void open_loop(const Context& outer) {
    const Need need = any_need();
    const Context context = inside_loop(outer, need, made_.takes_groups);
    const u32 left = builder_.new_variable(Type::u32);
    builder_.store_variable(left, values_.pick_under(5, Type::u32, need));
    const u32 statements = 1 + dice_.under(4);
    builder_.loop(
        [&] {
          block(context, statements, [&] {
            const ValueId turns = values_.add(builder_.load_variable(left), *context.loop);
            builder_.if_(values_.with(Op::equal, turns, 0), [&] { builder_.statement({.op = Op::break_}); });
          });
        },
        [&] {
          block(context, 0, [&] { memory_->read(Need::any); });
          builder_.store_variable(left, values_.with(Op::subtract, builder_.load_variable(left), 1));
        });
  }

  RandomKernel& made_;
  Recipe recipe_;
  Dice dice_;
  ir::Builder builder_;
  RandomValues values_;
  std::optional<RandomMemory> memory_;
  std::vector<Variable> variables_;
  std::array<u32, 3> group_size_{};
  std::array<u32, 3> extents_{};
  ValueId id_ = ir::kNoValue;
  ValueId local_id_ = ir::kNoValue;
  u32 budget_ = 0;
  u32 line_ = 0;
  bool has_math_function_ = false;
  bool has_long_loop_ = false;
};

}  // namespace

RandomKernel random_kernel(const Recipe& recipe) {
  RandomKernel made;
  Generator(made, recipe).generate();
  return made;
}

}  // namespace reprise::test
