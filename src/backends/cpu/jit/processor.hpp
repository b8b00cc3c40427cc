#pragma once

#include <string>
#include <string_view>

#include "backends/cpu/codegen/generate.hpp"
#include "backends/cpu/jit/llvm_library.hpp"

namespace reprise::cpu {

/// What code is compiled for, in LLVM's words.
struct Processor {
  std::string triple;
  std::string name;
  /// As in `+avx2,-avx512f`. A later entry overrides an earlier one, and removes all that depend on what it removes.
  std::string features;
  InstructionSet instructions = InstructionSet::sse;
};

/// This machine's, less what `REPRISE_CPU_WITHOUT` names. Throws `invalid_argument` for a name that means nothing.
Processor host_processor(const LlvmLibrary& library);

/// An x86-64 processor with `features`, less those named in `without`, between commas.
Processor x86_processor(std::string triple, std::string name, std::string features, std::string_view without);

/// As in `AVX-512`.
std::string_view to_string(InstructionSet instructions);

/// The maker's name for this machine's processor.
std::string product_name();

}  // namespace reprise::cpu
