#include "runtime/unchecked_twin.hpp"

#include <algorithm>

namespace reprise::detail {
namespace {

constexpr std::size_t kMostRemembered = 8;

}  // namespace

UncheckedTwin::UncheckedTwin(Backend& backend, KernelState checked, const ir::LoweringOptions& lowering)
    : backend_(backend), lowering_(lowering), traced_(std::move(checked)) {
  traced_->ir.options.bounds = Bounds::off;
  traced_->has_forced_bounds = false;
}

const std::shared_ptr<DeviceKernel>& UncheckedTwin::kernel() {
  const std::lock_guard lock(mutex_);
  if (!traced_) return kernel_;
  auto lowered = std::make_shared<DeviceKernel>(backend_, *traced_, lowering_);
  if (!lowered->can_fault() && !lowered->can_print()) {
    proof_.emplace(traced_->ir, backend_.info().subgroup_size);
    kernel_ = std::move(lowered);
  }
  traced_.reset();
  return kernel_;
}

bool UncheckedTwin::is_safe(const PlanLaunch& launch, std::span<const u64> table) {
  const std::lock_guard lock(mutex_);
  asked_.assign(1, static_cast<u64>(launch.unit));
  for (const auto& [position, mask] : proof_->inputs()) asked_.push_back(table[launch.arguments[position]] & mask);
  for (const Slot count : launch.counts) asked_.push_back(table[count]);
  if (std::ranges::find(proved_, asked_) != proved_.end()) return true;
  if (!proof_->holds(std::span(asked_).subspan(1), launch.unit)) return false;
  if (proved_.size() == kMostRemembered) proved_.pop_back();
  proved_.push_front(asked_);
  return true;
}

}  // namespace reprise::detail
