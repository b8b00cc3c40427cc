#include "tensor/kernels/kernel_store.hpp"

#include <utility>

namespace reprise::lazy {
namespace {

constexpr std::size_t kMostRecent = 1024;

}  // namespace

std::optional<AnyKernel>& KernelStore::entry(std::string key, u64& compiles) {
  if (const auto found = recent_.find(key); found != recent_.end()) return found->second;
  auto older = older_.extract(key);
  if (recent_.size() >= kMostRecent) older_ = std::exchange(recent_, {});
  if (older) return recent_.insert(std::move(older)).position->second;
  ++compiles;
  return recent_[std::move(key)];
}

AnyKernel KernelStore::find(std::string key, detail::FunctionRef<AnyKernel()> generate, u64& compiles) {
  const std::lock_guard lock(mutex_);
  std::optional<AnyKernel>& kernel = entry(std::move(key), compiles);
  if (!kernel) kernel = generate();
  return *kernel;
}

void KernelStore::note(std::string key, u64& compiles) {
  const std::lock_guard lock(mutex_);
  entry(std::move(key), compiles);
}

}  // namespace reprise::lazy
