#pragma once

#include <span>

#include "backends/cpu/codegen/generate.hpp"
#include "backends/cpu/jit/llvm_library.hpp"

namespace reprise::cpu {

/// Object code that ORC has linked into this process, against the process's own symbols. It is unmapped with this.
class LinkedCode {
 public:
  /// Throws `compile_failed` if the object lacks `kEntryName`, or needs a symbol that the process lacks.
  LinkedCode(const LlvmLibrary& library, std::span<const std::byte> object);
  LinkedCode(const LinkedCode&) = delete;
  LinkedCode& operator=(const LinkedCode&) = delete;
  ~LinkedCode();

  [[nodiscard]] Entry entry() const { return entry_; }

 private:
  const LlvmLibrary& library_;
  llvm::Dylib* dylib_ = nullptr;
  Entry entry_ = nullptr;
};

}  // namespace reprise::cpu
