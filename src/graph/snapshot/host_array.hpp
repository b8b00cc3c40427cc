#pragma once

#include <reprise/types.hpp>

#include <memory>
#include <span>
#include <vector>

#include "graph/large_array.hpp"

namespace reprise::graph {

/// Elements in host memory that never change.
struct HostArray {
  /// Borrows `values`, unless `owner` keeps them.
  template <class T>
  static HostArray view(std::span<const T> values, std::shared_ptr<const void> owner = nullptr) {
    return {element_type_of<T>(), std::as_bytes(values), std::move(owner)};
  }
  template <class T>
  static HostArray own(std::vector<T> values) {
    const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    return view(std::span(*owner), owner);
  }
  /// `words` holds the bits of `count` elements.
  template <class T = u32>
  static HostArray own(LargeArray words, std::size_t count) {
    static_assert(sizeof(T) == sizeof(u32));
    const std::shared_ptr<const u32[]> owner = std::move(words);
    return {element_type_of<T>(), std::as_bytes(std::span(owner.get(), count)), owner};
  }

  [[nodiscard]] u64 size() const noexcept { return bytes.size() / type.size_bytes; }
  template <class T = u32>
  [[nodiscard]] std::span<const T> values() const noexcept {
    return {reinterpret_cast<const T*>(bytes.data()), size()};
  }

  ElementType type;
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

}  // namespace reprise::graph
