#pragma once

// The CUDA C++ for loads, stores and atomics.

#include <span>
#include <string>
#include <vector>

#include "backends/cuda/names.hpp"
#include "ir/kernel.hpp"

namespace reprise::cuda {

/// Each function gives statements, one for each line. `values` names the operands after the index.
class Accesses {
 public:
  Accesses(const ir::Kernel& kernel, std::span<const ir::Instruction* const> definitions, Names& names)
      : kernel_(kernel), definitions_(definitions), names_(names) {}

  /// An early load is of four words, and stays ahead of the wait for earlier launches.
  std::vector<std::string> load(const ir::Instruction& access, bool is_early);
  std::vector<std::string> store(const ir::Instruction& access, std::span<const std::string> values);
  std::string atomic(const ir::Instruction& access, std::span<const std::string> values);
  std::string prefetch(const ir::Instruction& access);

 private:
  struct Sum {
    ir::ValueId base;
    u64 constant = 0;
  };

  [[nodiscard]] Sum sum_of(ir::ValueId value) const;
  std::string place(const ir::Instruction& access);
  std::string read(const ir::Instruction& access, std::string_view type);

  const ir::Kernel& kernel_;
  std::span<const ir::Instruction* const> definitions_;
  Names& names_;
};

/// Whether the access moves 16 bytes as four words.
bool moves_four_words(const ir::Instruction& access);

}  // namespace reprise::cuda
