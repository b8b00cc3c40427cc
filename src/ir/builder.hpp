#pragma once

#include <initializer_list>
#include <utility>

#include "ir/kernel.hpp"

namespace reprise::ir {

/// Appends instructions to a block of a kernel.
class Builder {
 public:
  Builder(Kernel& kernel, Block& block) : kernel_(&kernel), block_(&block) {}

  [[nodiscard]] Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] ScalarType type_of(ValueId value) const { return kernel_->value_types[value]; }
  /// The line that the instructions to come carry.
  void set_location(Location location) { location_ = location; }

  /// Appends `instruction` as it is.
  void append(Instruction instruction) { block_->push_back(std::move(instruction)); }
  /// Appends an instruction that gives no value.
  void statement(Instruction instruction) {
    instruction.location = location_;
    append(std::move(instruction));
  }
  /// Appends an instruction that gives a value for each lane, and returns the first.
  ValueId define(Instruction instruction) {
    const auto result = static_cast<ValueId>(kernel_->value_types.size());
    kernel_->value_types.insert(kernel_->value_types.end(), instruction.lanes, instruction.type);
    instruction.result = result;
    statement(std::move(instruction));
    return result;
  }

  ValueId emit(Op op, ScalarType type, std::initializer_list<ValueId> operands, u64 immediate = 0) {
    return define({.op = op, .type = type, .immediate = immediate, .operands = operands});
  }
  ValueId constant(ScalarType type, u64 bits) { return emit(Op::constant, type, {}, truncate(bits, type)); }
  ValueId float_constant(ScalarType type, f64 value) { return constant(type, float_bits(value, type)); }
  ValueId unary(Op op, ValueId value) { return emit(op, type_of(value), {value}); }
  ValueId binary(Op op, ValueId left, ValueId right) { return emit(op, type_of(left), {left, right}); }
  ValueId compare(Op op, ValueId left, ValueId right) { return emit(op, ScalarType::boolean, {left, right}); }
  ValueId select(ValueId condition, ValueId if_true, ValueId if_false) {
    return emit(Op::select, type_of(if_true), {condition, if_true, if_false});
  }
  ValueId cast(ScalarType type, ValueId value) {
    return type_of(value) == type ? value : emit(Op::cast, type, {value});
  }
  ValueId bitcast(ScalarType type, ValueId value) {
    return type_of(value) == type ? value : emit(Op::bitcast, type, {value});
  }

  u32 new_variable(ScalarType type) {
    kernel_->variables.push_back(type);
    return static_cast<u32>(kernel_->variables.size() - 1);
  }
  ValueId load_variable(u32 variable) {
    return define({.op = Op::variable_load, .type = kernel_->variables[variable], .target = variable});
  }
  void store_variable(u32 variable, ValueId value) {
    statement({.op = Op::variable_store, .type = type_of(value), .target = variable, .operands = {value}});
  }

  /// The block that holds what `fill()` emits through this builder.
  template <class Fill>
  Block nested(const Fill& fill) {
    Block block;
    struct Restore {
      Block*& current;
      Block* outer;
      ~Restore() { current = outer; }
    } restore{block_, std::exchange(block_, &block)};
    fill();
    return block;
  }
  template <class Then, class Otherwise = void (*)()>
  void if_(ValueId condition, const Then& then, const Otherwise& otherwise = +[] {}) {
    with_blocks({.op = Op::if_, .operands = {condition}}, then, otherwise);
  }
  template <class Body, class Continuing = void (*)()>
  void loop(const Body& body, const Continuing& continuing = +[] {}) {
    with_blocks({.op = Op::loop}, body, continuing);
  }
  /// `body` is given the counter.
  template <class Body>
  void for_(ValueId begin, ValueId end, ValueId step, const Body& body) {
    const auto counter = static_cast<ValueId>(kernel_->value_types.size());
    const ScalarType type = type_of(begin);
    kernel_->value_types.push_back(type);
    with_blocks({.op = Op::for_, .type = type, .result = counter, .operands = {begin, end, step}},
                [&] { body(counter); });
  }

 private:
  template <class... Fills>
  void with_blocks(Instruction instruction, const Fills&... fills) {
    instruction.location = location_;
    (instruction.blocks.push_back(nested(fills)), ...);
    append(std::move(instruction));
  }

  Kernel* kernel_;
  Block* block_;
  Location location_;
};

}  // namespace reprise::ir
