#include "backends/cuda/statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <set>
#include <utility>

#include "backends/cuda/accesses.hpp"
#include "backends/cuda/contraction.hpp"
#include "backends/cuda/expressions.hpp"
#include "backends/cuda/launch_waits.hpp"
#include "backends/cuda/line_directives.hpp"
#include "backends/cuda/names.hpp"
#include "backends/cuda/tiles/natives.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"

namespace reprise::cuda {
namespace {

using ir::Instruction;
using ir::name_of;
using ir::Op;

class StatementWriter {
 public:
  StatementWriter(const ir::Kernel& kernel, detail::Variant variant, Architecture target)
      : kernel_(kernel), use_(variant.use), target_(target), names_(kernel, variant) {}

  Statements run() && {
    // Arrays are placed as they are first named. Those that `wgmma` reads go first, which keeps them aligned.
    ir::walk(kernel_.body, [&](const Instruction& it) {
      if (is_native(it, Native::Kind::describe)) names_.memory(it.target);
    });
    for (std::size_t index = 0; index < kernel_.variables.size(); ++index) {
      line("{} variable{} = 0;", name_of(kernel_.variables[index]), index);
    }
    if (use_ == detail::Use::replayed && waits_.starts_with_early_load(kernel_.body)) return around_early_loads();
    // The later the wait, the more is done while the launch before this one is still running.
    const ir::Block& body = kernel_.body;
    const auto first_to_wait = std::ranges::find_if(body, [&](const Instruction& it) { return waits_.needs_wait(it); });
    for (const Instruction& instruction : std::span(body.begin(), first_to_wait)) write(instruction);
    line("earlier.wait();");

    // A last branch is mostly the report of a fault. Words that only it uses are fetched there, to spare registers.
    const bool defers_last = use_ == detail::Use::replayed && body.end() - first_to_wait > 1 &&
                             body.back().op == Op::if_ && body.back().blocks[1].empty();
    for (const Instruction& instruction : std::span(first_to_wait, body.end() - (defers_last ? 1 : 0)))
      write(instruction);
    std::string arguments = names_.take_arguments(1);
    if (defers_last) {
      const std::size_t start = text_.size();
      write(body.back());
      text_.insert(text_.find("{\n", start) + 2, held_at(body.back().location, names_.take_arguments(depth_ + 1)));
    }
    return {std::move(arguments), names_.arrays(depth_) + text_ + lines_.before({}), names_.shared_bytes()};
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += lines_.before(location_);
    text_.append(2 * depth_, ' ').append(fmt::format(format, std::forward<Arguments>(arguments)...)) += '\n';
  }

  /// Arguments are fetched by each invocation, so that a branch keeps only its own in registers.
  Statements around_early_loads() {
    is_before_wait_ = true;
    write_block(kernel_.body);
    if (is_before_wait_) line("earlier.wait();");
    return {"  if (!launch.loads_early) earlier.wait();\n",
            names_.take_arguments(depth_) + names_.arrays(depth_) + text_ + lines_.before({}),
            names_.shared_bytes(),
            {early_buffers_.begin(), early_buffers_.end()},
            most_early_loads_};
  }

  void write_block(const ir::Block& block) {
    for (const Instruction& instruction : block) {
      if (is_before_wait_ && waits_.needs_wait(instruction) && !waits_.leads_to_early_load(instruction)) {
        line("earlier.wait();");
        is_before_wait_ = false;
      }
      write(instruction);
    }
  }

  /// What follows a branch does not know whether it has waited.
  void nested(const ir::Block& block) {
    ++depth_;
    const bool was_before_wait = is_before_wait_;
    const u32 early_loads = early_loads_;
    write_block(block);
    early_loads_ = early_loads;
    is_before_wait_ = was_before_wait;
    --depth_;
  }

  void define(const Instruction& instruction, const std::string& value) { line("{}", definition(instruction, value)); }

  void lines(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) line("{}", text);
  }

  void load(const Instruction& access) {
    if (waits_.is_hint(access)) return line("{}", accesses_.prefetch(access));
    const bool is_early = is_before_wait_ && waits_.can_be_early(access);
    if (is_early) {
      early_buffers_.insert(kernel_.memories[access.target].parameter);
      most_early_loads_ = std::max(most_early_loads_, ++early_loads_);
    }
    lines(accesses_.load(access, is_early));
  }

  std::string argument(const Instruction& instruction) {
    const u32 shift = instruction.offset_bytes % 8 * 8;
    return from_bits(instruction.type, names_.word(instruction.target, instruction.offset_bytes / 8) +
                                           (shift == 0 ? "" : fmt::format(" >> {}", shift)));
  }

  std::string memory_word(const Instruction& instruction) {
    const ir::Memory& memory = kernel_.memories[instruction.target];
    const bool is_size = instruction.op == Op::memory_size;
    // Arrays are aligned as strictly as any access can ask.
    if (memory.space != ir::Space::buffer) return fmt::format("{}", is_size ? memory.count : 0);
    return names_.word(memory.parameter, is_size ? 1 : 0);
  }

  [[nodiscard]] std::string id(const Instruction& instruction) const {
    const char axis = "xyz"[instruction.immediate];
    const GroupSize size = kernel_.options.group_size;
    const u32 length = std::array{size.x, size.y, size.z}[instruction.immediate];
    const std::string_view type = name_of(instruction.type);
    switch (instruction.op) {
      case Op::global_id: return fmt::format("{0}(group.{1}) * {2} + local_id().{1}", type, axis, length);
      case Op::group_id: return fmt::format("group.{}", axis);
      case Op::group_count: return fmt::format("groups.{}", axis);
      default: return fmt::format("local_id().{}", axis);
    }
  }

  /// The `x` of `x < -126 ? 0 : exp2(x)` in `f32`, which is one instruction where `exp2` alone is four.
  [[nodiscard]] std::optional<ir::ValueId> flushed_power(const Instruction& select) const {
    const Instruction& test = *definitions_[select.operands[0]];
    const Instruction& power = *definitions_[select.operands[2]];
    const bool matches = select.type == ScalarType::f32 && test.op == Op::less && power.op == Op::exp2 &&
                         test.operands[0] == power.operands[0] &&
                         constant_of(*definitions_[select.operands[1]]) == 0U &&
                         constant_of(*definitions_[test.operands[1]]) == std::bit_cast<u32>(-126.0F);
    return matches ? std::optional(power.operands[0]) : std::nullopt;
  }

  void counted_loop(const Instruction& loop, std::span<const std::string> operands) {
    const std::string_view type = name_of(loop.type);
    const std::string_view bits = bits_type(loop.type);
    const std::string counter = value_name(loop.result);
    const std::optional<u64> step = constant_of(*definitions_[loop.operands[2]]);
    if (step) {
      // A known number of turns lets the compiler unroll, and dividing by a constant is cheap. A step of 1 is no
      // exception, since this form also needs no `hide_for_starts`.
      line(
          "for ({0} next{1} = {2}, left{1} = count_turns<{0}>({2}, {3}, {4}); left{1} != 0; --left{1}, next{1} += {4}) "
          "{{",
          bits, loop.result, operands[0], operands[1], operands[2]);
      line("  const {} {} = next{};", type, counter, loop.result);
    } else {
      line("for ({0} {1} = {2}; {4} > 0 ? {1} < {3} : {4} < 0 && {1} > {3}; {1} = step_towards<{5}>({1}, {3}, {4})) {{",
           type, counter, operands[0], operands[1], operands[2], bits);
    }
    continue_labels_.emplace_back();
    nested(loop.blocks[0]);
    continue_labels_.pop_back();
    line("}}");
  }

  void open_loop(const Instruction& loop) {
    const bool has_continuing = !loop.blocks[1].empty();
    continue_labels_.push_back(has_continuing ? fmt::format("continuing{}", label_count_++) : "");
    line("for (;;) {{");
    if (has_continuing) {
      // In a scope of its own, so that a jump to the label passes no declaration.
      ++depth_;
      line("{{");
      nested(loop.blocks[0]);
      line("}}");
      --depth_;
      line("{}:;", continue_labels_.back());
    }
    nested(loop.blocks[has_continuing ? 1 : 0]);
    line("}}");
    continue_labels_.pop_back();
  }

  void branch(const Instruction& instruction, const std::string& condition) {
    line("if ({}) {{", condition);
    nested(instruction.blocks[0]);
    if (!instruction.blocks[1].empty()) {
      line("}} else {{");
      nested(instruction.blocks[1]);
    }
    line("}}");
  }

  void write(const Instruction& instruction) {
    const ir::Location outer = std::exchange(location_, instruction.location);
    write_statement(instruction);
    location_ = outer;
  }

  void write_statement(const Instruction& instruction) {
    std::vector<std::string> texts(instruction.operands.size());
    std::ranges::transform(instruction.operands, texts.begin(), value_name);
    const std::span<const std::string> operands(texts);
    if (ir::is_atomic(instruction.op)) return line("{}", accesses_.atomic(instruction, operands.subspan(1)));
    switch (instruction.op) {
      case Op::constant: return define(instruction, literal(instruction.type, instruction.immediate));
      case Op::argument: return define(instruction, argument(instruction));
      case Op::memory_size:
      case Op::memory_address: return define(instruction, memory_word(instruction));
      case Op::global_id:
      case Op::group_id:
      case Op::group_count:
      case Op::local_id: return define(instruction, id(instruction));
      case Op::subgroup_lane: return define(instruction, "subgroup_lane()");
      case Op::subgroup_id: return define(instruction, "subgroup_id()");
      case Op::subgroup_size: return define(instruction, "32");
      case Op::variable_load: return define(instruction, fmt::format("variable{}", instruction.target));
      case Op::variable_store: return line("variable{} = {};", instruction.target, operands[0]);
      case Op::load: return load(instruction);
      case Op::store: return lines(accesses_.store(instruction, operands.subspan(1)));
      case Op::barrier: return line("__syncthreads();");
      case Op::await_copies:
      case Op::native: return line("{}", native_code(instruction, kernel_, names_));
      case Op::fence: return line("__threadfence();");
      case Op::subgroup_reduce:
      case Op::subgroup_inclusive_scan:
      case Op::subgroup_exclusive_scan:
        return define(instruction, subgroup_expression(instruction, operands[0], target_));
      case Op::select:
        if (const std::optional<ir::ValueId> power = flushed_power(instruction)) {
          return define(instruction, fmt::format("exp2_or_zero({})", value_name(*power)));
        }
        return define(instruction, expression(instruction.op, instruction.type, ScalarType::boolean, operands));
      case Op::add:
      case Op::subtract:
      case Op::multiply:
        return define(instruction, has_fixed_contraction_ && ir::is_float(instruction.type)
                                       ? rounded_alone(instruction.op, instruction.type, operands)
                                       : expression(instruction.op, instruction.type, instruction.type, operands));
      case Op::if_: return branch(instruction, operands[0]);
      case Op::for_: return counted_loop(instruction, operands);
      case Op::loop: return open_loop(instruction);
      case Op::break_: return line("break;");
      case Op::continue_:
        return continue_labels_.back().empty() ? line("continue;") : line("goto {};", continue_labels_.back());
      case Op::return_: return line("return;");
      default:
        return define(instruction, expression(instruction.op, instruction.type,
                                              kernel_.value_types[instruction.operands[0]], operands));
    }
  }

  const ir::Kernel& kernel_;
  const bool has_fixed_contraction_ = has_fixed_contraction(kernel_);
  detail::Use use_;
  Architecture target_;
  Names names_;
  LineDirectives lines_{kernel_.files};
  ir::Location location_;
  std::vector<const Instruction*> definitions_ = ir::definitions_of(kernel_);
  Accesses accesses_{kernel_, definitions_, names_};
  LaunchWaits waits_{kernel_, names_};
  /// For each enclosing loop, where `continue_` goes; empty if C++'s own does.
  std::vector<std::string> continue_labels_;
  u32 label_count_ = 0;
  bool is_before_wait_ = false;
  std::set<u32> early_buffers_;
  /// On the way to this instruction, and on any.
  u32 early_loads_ = 0;
  u32 most_early_loads_ = 0;
  std::size_t depth_ = 2;
  std::string text_;
};

}  // namespace

Statements statements_of(const ir::Kernel& kernel, detail::Variant variant, Architecture target) {
  return StatementWriter(kernel, variant, target).run();
}

}  // namespace reprise::cuda
