#pragma once

#include <vector>

#include "backends/cpu/jit/processor.hpp"
#include "base/disk_cache.hpp"

namespace reprise::cpu {

/// Turns the text of an LLVM module into object code for one processor. Any number of threads may use it at once.
class Compiler {
 public:
  Compiler(const LlvmLibrary& library, Processor processor, detail::DiskCache cache);

  /// From the cache if it is there. Throws `compile_failed` with LLVM's words.
  [[nodiscard]] std::vector<std::byte> compile(const std::string& text) const;

 private:
  const LlvmLibrary& library_;
  Processor processor_;
  detail::DiskCache cache_;
  /// All that object code depends on, apart from the text.
  std::string key_prefix_;
};

}  // namespace reprise::cpu
