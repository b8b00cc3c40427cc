#pragma once

#include <set>
#include <string>
#include <vector>

#include "ir/kernel.hpp"
#include "runtime/backend.hpp"

namespace reprise::cuda {

/// Names a kernel's argument words and memories, and declares those that are used.
class Names {
 public:
  Names(const ir::Kernel& kernel, detail::Variant variant);

  /// Word `offset` of a parameter, as a u64.
  std::string word(u32 parameter, u32 offset);
  /// A pointer to the bytes of a memory.
  std::string memory(u32 index);
  /// Whether it is a buffer that nothing changes while the kernel runs.
  [[nodiscard]] bool is_fixed(u32 index) const { return is_fixed_[index]; }

  /// Declarations of the words and buffers that were first named since the last call.
  std::string take_arguments(std::size_t depth);
  /// Declarations of all the shared and local arrays that were named.
  [[nodiscard]] std::string arrays(std::size_t depth) const;
  [[nodiscard]] u32 shared_bytes() const { return shared_bytes_; }

 private:
  void declare_array(const ir::Memory& memory, const std::string& name);

  const ir::Kernel& kernel_;
  bool reads_table_;
  std::vector<bool> is_fixed_;
  std::set<std::string> declared_;
  std::vector<std::string> arguments_;
  std::vector<std::string> arrays_;
  u32 shared_bytes_ = 0;
};

}  // namespace reprise::cuda
