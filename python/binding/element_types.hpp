#pragma once

// A tensor's element types, by the names that others give them.

#include <nanobind/ndarray.h>
#include <reprise/types.hpp>

#include <array>
#include <cstddef>

namespace reprise::python {

struct TypeRow {
  ScalarType type;
  const char* name;
  /// NumPy has no `bf16`, which is widened for it.
  const char* numpy_name;
  nanobind::dlpack::dtype_code code;
  u8 size_bytes;

  [[nodiscard]] nanobind::dlpack::dtype dlpack() const {
    return {static_cast<u8>(code), static_cast<u8>(8 * size_bytes), 1};
  }
  [[nodiscard]] ElementType element() const { return {type, 1, size_bytes, size_bytes}; }
};

/// In the order of `ScalarType`.
inline constexpr auto kTypeRows = [] {
  using enum nanobind::dlpack::dtype_code;
  using S = ScalarType;
  return std::to_array<TypeRow>({{S::boolean, "boolean", "bool", Bool, 1},
                                 {S::i8, "i8", "int8", Int, 1},
                                 {S::i16, "i16", "int16", Int, 2},
                                 {S::i32, "i32", "int32", Int, 4},
                                 {S::i64, "i64", "int64", Int, 8},
                                 {S::u8, "u8", "uint8", UInt, 1},
                                 {S::u16, "u16", "uint16", UInt, 2},
                                 {S::u32, "u32", "uint32", UInt, 4},
                                 {S::u64, "u64", "uint64", UInt, 8},
                                 {S::f16, "f16", "float16", Float, 2},
                                 {S::bf16, "bf16", "float32", Bfloat, 2},
                                 {S::f32, "f32", "float32", Float, 4},
                                 {S::f64, "f64", "float64", Float, 8}});
}();

inline const TypeRow& row_of(ScalarType type) { return kTypeRows.at(static_cast<std::size_t>(type)); }

/// Null for a type that no tensor has.
inline const TypeRow* row_of(nanobind::dlpack::dtype type) {
  for (const TypeRow& row : kTypeRows) {
    if (row.dlpack() == type) return &row;
  }
  return nullptr;
}

/// Calls `use.operator()<T>()` with the C++ type of a number or bool.
template <class Use>
void with_type(ScalarType type, const Use& use) {
  [&]<class... T>() {
    ((type == element_type_of<T>().scalar ? use.template operator()<T>() : void()), ...);
  }.template operator()<bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64>();
}

}  // namespace reprise::python
