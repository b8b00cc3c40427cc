#pragma once

// Sizes as the library's products and attention take them, with what their class promises.

#include <string>

#include "primitives/matmul/size.hpp"
#include "tensor/planning/step.hpp"

namespace reprise::lazy {

struct LibrarySize {
  Size size = 0;
  u32 multiple_of = 1;

  /// With no issuer, as it is in the segment that is being planned.
  [[nodiscard]] primitives::Size bind(const Issuer* issuer) const {
    if (issuer == nullptr || size.is_constant()) return size.example();
    return {issuer->size(size), size.example(), multiple_of};
  }
};

/// Asks for the class of sizes, and names a library kernel's form by the answers.
class SizeClassifier {
 public:
  explicit SizeClassifier(std::string name) : key(std::move(name)) {}

  /// By whether it is 0 or 1, or else a multiple of `factor`.
  LibrarySize stride(const Size& given, u32 factor) {
    const Size size = simplified(given);
    const u32 multiple_of = size % factor == 0 ? factor : 1;
    note(size.is_constant() ? -size.example() : multiple_of);
    return {size, multiple_of};
  }
  /// By that, and by its magnitude above `least`.
  LibrarySize extent(const Size& size, u32 factor, i64 least = 1) {
    note(magnitude(size, least, i64{1} << 31U));
    return stride(size, factor);
  }
  /// A slice's bounds are no part of its class.
  LibrarySize offset(const Size& size) {
    note(size.is_always(0) ? 0 : 1);
    return {size};
  }
  void note(i64 answer) { (key += ' ') += std::to_string(answer); }

  std::string key;
};

}  // namespace reprise::lazy
