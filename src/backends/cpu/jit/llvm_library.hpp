#pragma once

#include <reprise/error.hpp>

#include <mutex>
#include <shared_mutex>
#include <string>

#include "backends/cpu/jit/llvm_api.hpp"

namespace reprise::cpu {

/// The process's `libLLVM`, with the host's target registered. It is loaded once, and stays.
class LlvmLibrary {
 public:
  static constexpr u32 kOldestMajor = 15;

  /// The one that `REPRISE_LLVM` names, else the best that is installed. Throws `unsupported` with the reason.
  static const LlvmLibrary& load();

  /// Hold one around calls to `api`: exit then waits for them before it destroys LLVM's globals. Once exit has begun
  /// the lock is not owned, and nothing may be called.
  [[nodiscard]] std::shared_lock<std::shared_mutex> hold_off_exit() const;
  /// LLVM makes more globals as it first compiles, which would be destroyed before exit reached our wait.
  void note_first_compile() const;

  /// Else RuntimeDyld links the code. Versions 17 and 18 have JITLink, but it never unmaps what it has linked.
  [[nodiscard]] bool uses_jitlink() const { return major >= 19; }

  /// These free what they are given.
  [[nodiscard]] std::string take_text(char* message) const;
  [[nodiscard]] std::string take_text(llvm::Failure* failure) const;

  llvm::Api api{};
  u32 major = 0;
  /// As in `19.1.7`. LLVM 15 tells no more than `15`.
  std::string version;

 private:
  static void watch_exit();

  mutable std::shared_mutex in_use_;
  mutable std::once_flag first_compile_;
};

/// LLVM ends the process on an error that it did not expect. On a thread that has one of these, it throws `Fatal`
/// instead. That unwinds none of LLVM's own frames properly, so the objects that it was working on must be abandoned.
class FatalErrorsThrow {
 public:
  struct Fatal {
    std::string reason;
  };

  FatalErrorsThrow();
  FatalErrorsThrow(const FatalErrorsThrow&) = delete;
  FatalErrorsThrow& operator=(const FatalErrorsThrow&) = delete;
  ~FatalErrorsThrow();
};

}  // namespace reprise::cpu
