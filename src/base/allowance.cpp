#include "base/allowance.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <utility>

namespace reprise::detail {
namespace {

thread_local const ScopedAllowance* innermost = nullptr;

}  // namespace

u64 Allowance::left_bytes() const noexcept { return budget_bytes_ - std::min(budget_bytes_, used_bytes_.load()); }

void Allowance::take(u64 bytes) {
  const u64 needed_bytes = used_bytes_ += bytes;
  if (needed_bytes <= budget_bytes_) return;
  give_back(bytes);
  throw Error(ErrorCode::too_large,
              fmt::format("{}: expected its data and working memory to fit a memory budget of {} bytes, but at least "
                          "{} bytes are needed",
                          call_, budget_bytes_, needed_bytes),
              "budget_bytes", fmt::format("at most {} bytes", budget_bytes_), fmt::format("{} bytes", needed_bytes));
}

ScopedAllowance::ScopedAllowance(std::shared_ptr<Allowance> allowance)
    : allowance_(std::move(allowance)), outer_(std::exchange(innermost, this)) {}

ScopedAllowance::~ScopedAllowance() { innermost = outer_; }

std::shared_ptr<Allowance> ScopedAllowance::current() noexcept {
  return innermost != nullptr ? innermost->allowance_ : nullptr;
}

}  // namespace reprise::detail
