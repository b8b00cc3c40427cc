#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include "ir/kernel_state.hpp"
#include "runtime/work.hpp"

namespace reprise::detail {

class UncheckedTwin;

/// A kernel lowered for one device, with the programs compiled from it so far.
class DeviceKernel final : public Work {
 public:
  DeviceKernel(Backend& backend, const KernelState& traced, const ir::LoweringOptions& lowering);

  /// Compiles at first use. Throws what the back end does.
  const std::shared_ptr<Program>& program(Variant variant);
  /// The code of a back end that compiles by itself.
  [[nodiscard]] std::string source() const;
  [[nodiscard]] const ir::Lowered& lowered() const { return lowered_; }
  [[nodiscard]] bool can_print() const { return !lowered_.prints.sites.empty(); }
  /// Null unless its bounds checks were forced on it.
  [[nodiscard]] UncheckedTwin* unchecked_twin() const { return unchecked_twin_.get(); }

  [[nodiscard]] bool can_fault() const override { return lowered_.can_fault; }
  [[nodiscard]] Error explain(const FaultReport& report) const override;
  [[nodiscard]] const ir::Lowered* kernel_of_launch(u32 launch) const override {
    return launch == 0 ? &lowered_ : nullptr;
  }

 private:
  static constexpr std::size_t kVariants = 6;

  Backend& backend_;
  const ir::Lowered lowered_;
  const bool is_foreign_;
  std::shared_ptr<UncheckedTwin> unchecked_twin_;
  std::mutex mutex_;
  std::array<std::shared_ptr<Program>, kVariants> programs_;
  std::array<std::atomic<bool>, kVariants> is_compiled_{};
};

/// As in `kernel "blur"`.
std::string command_name(const ir::Kernel& kernel);

/// One device's kernels. A kernel that is traced again finds its programs, and those of dropped kernels go in time.
class KernelCache {
 public:
  KernelCache(Backend& backend, const DeviceOptions& options);

  /// `kernel` has no tracing error. Throws `compile_failed` if it declares that it cannot compile.
  std::shared_ptr<DeviceKernel> find(const AnyKernel& kernel);

 private:
  struct Handle {
    std::weak_ptr<const KernelState> state;
    std::shared_ptr<DeviceKernel> kernel;
  };
  // Reports give the name and the lines, which the IR's hash leaves out.
  using Identity = std::pair<ir::Hash, u64>;

  void sweep();

  Backend& backend_;
  ir::LoweringOptions lowering_;
  std::mutex mutex_;
  std::unordered_map<const KernelState*, Handle> by_handle_;
  std::map<Identity, std::shared_ptr<DeviceKernel>> by_identity_;
  std::size_t next_sweep_ = 0;
};

}  // namespace reprise::detail
