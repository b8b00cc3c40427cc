#pragma once

// The arrays of a random kernel, and accesses to them that cannot race.

#include "conformance/arithmetic/random/random_values.hpp"

namespace reprise::test {

class RandomMemory {
 public:
  /// Declares the arrays and emits what fills them. `id` and `local_id` number the invocation in its launch and group.
  RandomMemory(RandomKernel& made, ir::Builder& builder, Dice& dice, RandomValues& values, ir::ValueId id,
               ir::ValueId local_id);

  /// Loads from the input, the local array or the shared one.
  void read(Need need);
  /// Loads from the input at an index that grows with `counter`, which is under `limit`.
  void read_along(ir::ValueId counter, u32 limit);
  /// Stores to the local array, or makes any access to the elements of a buffer that are this invocation's own.
  void write();
  /// An atomic on a word that others use too. Its order cannot matter, since its result is not used.
  void tally();

  // A whole group must reach these together.
  void publish();
  void read_shared_tally();
  /// Holds a subgroup operation against the same worked out through shared memory, which suits any subgroup size.
  void check_subgroup_operation();

 private:
  struct Array {
    u32 memory = 0;
    ElementType element;
    /// Of the part that one invocation may use.
    u32 count = 0;
  };

  ElementType any_element();
  Array add_buffer(Parameter::Kind kind, ElementType element, u32 count, u32 copies = 1);
  Array add_array(ir::Space space, ElementType element, u32 count);
  void fill_element(const Array& array, ir::ValueId index);
  ir::Instruction shape_access(const Array& array, ir::Op op);
  ir::ValueId aligned_index(const Array& array, const ir::Instruction& access, Need need);
  ir::ValueId for_victim(ir::ValueId good, ir::ValueId bad);
  ir::ValueId perhaps_astray(ir::ValueId index);
  void finish(ir::Instruction access, ir::ValueId index, Need need = Need::any);
  void barrier() { builder_.statement({.op = ir::Op::barrier}); }

  RandomKernel& made_;
  ir::Builder& builder_;
  Dice& dice_;
  RandomValues& values_;
  ir::ValueId id_;
  ir::ValueId local_id_;
  /// Whether this is the invocation that may fault, if there is one.
  ir::ValueId is_victim_ = ir::kNoValue;
  ir::Op tally_op_ = ir::Op::atomic_add;
  Array input_;
  Array own_;
  Array tally_;
  Array local_;
  Array shared_;
  Array shared_tally_;
};

}  // namespace reprise::test
