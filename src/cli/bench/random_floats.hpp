#pragma once

#include <reprise/stream.hpp>

#include <vector>

namespace reprise::cli {

/// Normally distributed floats on a device, as the peers have: a GPU multiplies zeros with less power, and so faster.
/// They repeat with a long odd period, so the host can tell any of them without keeping all.
class RandomFloats {
 public:
  RandomFloats(const Stream& stream, ScalarType type, u64 count, u32 seed);

  [[nodiscard]] const AnyBuffer& buffer() const { return buffer_; }
  [[nodiscard]] f64 operator[](u64 index) const { return period_[index % period_.size()]; }

 private:
  std::vector<f64> period_;
  AnyBuffer buffer_;
};

/// One element of a buffer of floats.
f64 read_float(const Stream& stream, const AnyBuffer& buffer, u64 index);

}  // namespace reprise::cli
