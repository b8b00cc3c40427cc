#pragma once

// A limit on the device memory that one library call holds at once, counted where the runtime allocates it. So it
// covers what the call never sees, such as a primitive's temporaries and a replay's arena.

#include <reprise/types.hpp>

#include <atomic>
#include <memory>
#include <string_view>

namespace reprise::detail {

class Allowance {
 public:
  /// `call` is a literal, for messages. `used_bytes` of the budget are gone for good, and may be more than all of it.
  Allowance(std::string_view call, u64 budget_bytes, u64 used_bytes)
      : call_(call), budget_bytes_(budget_bytes), used_bytes_(used_bytes) {}

  [[nodiscard]] u64 left_bytes() const noexcept;
  /// Throws `too_large`, with the figures, if fewer are left.
  void take(u64 bytes);
  void give_back(u64 bytes) noexcept { used_bytes_ -= bytes; }

 private:
  std::string_view call_;
  u64 budget_bytes_;
  std::atomic<u64> used_bytes_;
};

/// While it lives, the buffers that this thread allocates count against `allowance` until they are freed. Null lifts
/// any limit.
class ScopedAllowance {
 public:
  explicit ScopedAllowance(std::shared_ptr<Allowance> allowance);
  ScopedAllowance(const ScopedAllowance&) = delete;
  ScopedAllowance& operator=(const ScopedAllowance&) = delete;
  ~ScopedAllowance();

  /// That of this thread's innermost, or null.
  [[nodiscard]] static std::shared_ptr<Allowance> current() noexcept;

 private:
  std::shared_ptr<Allowance> allowance_;
  const ScopedAllowance* outer_;
};

}  // namespace reprise::detail
