#pragma once

#include <tuple>

#include "ir/builder.hpp"
#include "runtime/recording/passes/rounds.hpp"

namespace reprise::detail {

/// Writes one kernel that does the work of several launches.
class Composer {
 public:
  enum class Form : u8 {
    /// It has the grid that all the launches have, and each invocation does its part of one after another.
    same_grid,
    /// It is one group, with an invocation for each of any launch's, and a barrier after each launch.
    one_group,
  };

  /// A buffer that the kernel writes, in plain accesses, and that none of its others overlaps.
  struct Exclusive {
    u32 memory;
    Slot address;
    Slot size;
    bool is_own;
  };

  Composer(Draft& draft, std::string name, Form form, u32 group_size);
  Composer(const Composer&) = delete;
  Composer& operator=(const Composer&) = delete;
  ~Composer() = default;

  [[nodiscard]] ir::Builder& builder() { return builder_; }
  [[nodiscard]] const Effort& effort() const { return made_.effort; }
  /// The memory for a buffer.
  u32 buffer(Slot address, Slot size, ElementType type);
  void add(DraftSteps launches);
  /// Notes what the launches use, which `add` leaves to its caller.
  void note_buffers(DraftSteps launches);
  void note_buffer(const BufferUse& use);
  [[nodiscard]] std::vector<Exclusive> exclusive_buffers() const;

  /// A launch of one group. Nothing if the plan has too many kernels.
  std::optional<DraftStep> finish(std::string description);

 private:
  void add_launch(const Round& round, std::size_t place, ir::ValueId turn);
  ir::ValueId count_of(const DraftStep& step);
  ir::ValueId id_in_group(const DraftStep& step, const ir::Instruction& id, ir::ValueId count);
  ir::ValueId word(Slot slot);
  ir::ValueId word_of_turn(std::span<const Slot> slots, ir::ValueId turn);
  [[nodiscard]] bool is_alone(Slot address) const;

  Draft& draft_;
  const Form form_;
  ir::Kernel kernel_;
  ir::Builder builder_{kernel_, kernel_.body};
  DraftStep made_;

  std::map<std::tuple<Slot, Slot, ScalarType, u32, u32, u32>, u32> buffers_;
  std::map<Slot, u32> words_;
  /// Words that differ from turn to turn, which go in the table. The kernel's first parameter is where they start.
  std::vector<u64> rows_;
  std::optional<u32> hidden_zero_;
};

}  // namespace reprise::detail
