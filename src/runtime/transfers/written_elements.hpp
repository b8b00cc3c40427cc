#pragma once

#include <reprise/types.hpp>

#include <algorithm>
#include <vector>

namespace reprise::detail {

/// Which of some elements were written. Writing in order, as most code does, costs no memory.
class WrittenElements {
 public:
  explicit WrittenElements(u64 size) : size_(size) {}

  [[nodiscard]] u64 size() const { return size_; }

  void add(u64 first, u64 count) {
    if (first <= leading_) {
      leading_ = std::max(leading_, first + count);
    } else if (count > 0) {
      scattered_.resize(size_);
      std::fill_n(scattered_.begin() + static_cast<std::ptrdiff_t>(first), count, true);
    }
  }

  /// The first element that was not written, or `size()`.
  [[nodiscard]] u64 first_gap() const {
    u64 index = leading_;
    while (index < scattered_.size() && scattered_[index]) ++index;
    return index;
  }

  [[nodiscard]] WrittenElements part(u64 first, u64 count) const {
    WrittenElements result(count);
    result.leading_ = std::min(count, leading_ - std::min(leading_, first));
    if (!scattered_.empty()) {
      const auto begin = scattered_.begin() + static_cast<std::ptrdiff_t>(first);
      result.scattered_.assign(begin, begin + static_cast<std::ptrdiff_t>(count));
    }
    return result;
  }

 private:
  u64 size_;
  u64 leading_ = 0;
  std::vector<bool> scattered_;
};

}  // namespace reprise::detail
