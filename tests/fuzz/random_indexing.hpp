#pragma once

// Kernels that do little but work out indices, made from any bytes at all.

#include <utility>

#include "fuzz/targets.hpp"
#include "ir/kernel.hpp"

namespace reprise::fuzz {

/// Takes a byte for each decision, and zeros once the bytes have run out.
class Choices {
 public:
  explicit Choices(Bytes bytes) : bytes_(bytes) {}

  u32 below(std::size_t count) {
    if (bytes_.empty()) return 0;
    return static_cast<u32>(static_cast<std::size_t>(std::exchange(bytes_, bytes_.subspan(1)).front()) % count);
  }
  template <class T, std::size_t N>
  T among(const T (&options)[N]) {
    return options[below(N)];
  }
  /// Mostly small, and otherwise near a power of two or its negative, where some type wraps.
  u64 number();

 private:
  Bytes bytes_;
};

/// The words of such a kernel: a buffer, two numbers that it reads as any type, and the extent of its `check_axis`.
enum IndexingWord : u8 { kAddress, kSize, kFirstNumber, kSecondNumber, kExtent, kIndexingWords };

/// It is valid, has its bounds on, and ends soon.
ir::Kernel random_indexing(Choices& choices);

}  // namespace reprise::fuzz
