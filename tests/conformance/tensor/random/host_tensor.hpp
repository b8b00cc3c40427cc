#pragma once

// NumPy's meaning of views and ops, in the plainest code: a view is the list of its elements' positions.

#include <reprise/tensor.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace reprise::test {

/// Its elements are `u32`, so that sums and products wrap and are exact in any order.
class HostTensor {
 public:
  using Point = std::vector<i64>;
  using Combine = std::function<u32(u32, u32)>;

  /// New elements, each `element(point)`.
  HostTensor(const Shape& shape, const std::function<u32(const Point&)>& element);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::vector<u32> values() const;
  /// Broadcast, if `point` has more axes or goes past one of size 1.
  [[nodiscard]] u32& at(const Point& point) const;
  [[nodiscard]] bool repeats_elements() const;

  /// A view whose element `point` is this one's `source(point)`.
  [[nodiscard]] HostTensor view(const Shape& shape, const std::function<Point(Point)>& source) const;
  /// A view if strides could express it.
  [[nodiscard]] HostTensor reshape(const Shape& shape) const;
  [[nodiscard]] HostTensor reduce(std::size_t axis, const Combine& combine) const;
  void assign(const HostTensor& value) const;

 private:
  Shape shape_;
  std::shared_ptr<std::vector<u32>> elements_;
  std::vector<std::size_t> positions_;
};

}  // namespace reprise::test
