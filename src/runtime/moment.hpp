#pragma once

#include <array>

#include "runtime/backend.hpp"

namespace reprise::detail {

/// A point on one queue.
struct Moment {
  QueueIndex queue = 0;
  Point point = 0;
};

/// A point on each queue.
using Points = std::array<Point, kQueueCount>;

}  // namespace reprise::detail
