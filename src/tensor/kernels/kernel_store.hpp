#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "tensor/kernels/kernel_spec.hpp"

namespace reprise::lazy {

/// A device's fused kernels, by the keys of their specs, so that each is traced once however many plans have it.
class KernelStore {
 public:
  /// Adds one to `compiles` if the kernel is new.
  AnyKernel find(std::string key, detail::FunctionRef<AnyKernel()> generate, u64& compiles);
  /// The same count, for a form of a library's kernel that `key` names.
  void note(std::string key, u64& compiles);

 private:
  std::optional<AnyKernel>& entry(std::string key, u64& compiles);

  std::mutex mutex_;
  // When the recent ones are too many they become the older ones, so a kernel that is still asked for never leaves.
  std::unordered_map<std::string, std::optional<AnyKernel>> recent_;
  std::unordered_map<std::string, std::optional<AnyKernel>> older_;
};

}  // namespace reprise::lazy
