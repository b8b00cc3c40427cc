#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "ir/proof/bounds_proof.hpp"
#include "runtime/kernel_cache.hpp"

namespace reprise::detail {

/// A kernel on which bounds checks were forced, as its author wrote it: for launches that are proved to need none.
class UncheckedTwin {
 public:
  UncheckedTwin(Backend& backend, KernelState checked, const ir::LoweringOptions& lowering);

  /// Lowers it at the first call. Null if it could fault or print all the same, since reports name the other's sites.
  const std::shared_ptr<DeviceKernel>& kernel();

  /// Whether `launch`, whose words are in `table`, cannot leave its arrays. `kernel()` was not null.
  bool is_safe(const PlanLaunch& launch, std::span<const u64> table);
  /// What `is_safe` depends on, beside the launch's unit and counts.
  [[nodiscard]] std::span<const ir::BoundsProof::Input> inputs() const { return proof_->inputs(); }

 private:
  Backend& backend_;
  const ir::LoweringOptions lowering_;

  std::mutex mutex_;
  std::optional<KernelState> traced_;
  std::shared_ptr<DeviceKernel> kernel_;
  std::optional<ir::BoundsProof> proof_;
  // The unit, inputs and counts of the latest launches that were proved. The layers of a model have the same.
  std::deque<std::vector<u64>> proved_;
  std::vector<u64> asked_;
};

}  // namespace reprise::detail
