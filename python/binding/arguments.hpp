#pragma once

// The types of parameters that several parts of the module take, and how Python's values become them.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <reprise/tensor/handle.hpp>

#include <optional>
#include <vector>

namespace reprise::python {

namespace nb = nanobind;
using namespace nb::literals;

bool is_place(PyObject* given) noexcept;
inline bool is_anything(PyObject* /*given*/) noexcept { return true; }

/// Where work runs: a stream, or this thread's stream of a device, of a device's name or of the default device.
class Place : public nb::object {
  NB_OBJECT_DEFAULT(Place, object, "reprise._core.Device | reprise._core.Stream | str", is_place)

  [[nodiscard]] Stream stream() const;
};

class ArrayLike : public nb::object {
  NB_OBJECT_DEFAULT(ArrayLike, object, "numpy.typing.ArrayLike", is_anything)
};

/// A shape, or a list of axes.
struct Sizes {
  /// Throws `too_large` for too many.
  [[nodiscard]] Shape shape() const { return entries; }

  std::vector<i64> entries;
};

/// A tensor, which the caller's frame keeps alive, or a number.
struct Operand {
  operator TensorOrScalar() const { return tensor != nullptr ? TensorOrScalar(*tensor) : TensorOrScalar(number); }

  const Tensor* tensor = nullptr;
  AnyScalar number;
};

/// A `bool`, an `i64`, a `u64` or an `f64`, from Python's numbers and NumPy's.
std::optional<AnyScalar> number_of(nb::handle given) noexcept;

}  // namespace reprise::python

namespace nanobind::detail {

template <>
struct type_caster<reprise::AnyScalar> {
  NB_TYPE_CASTER(reprise::AnyScalar, const_name("float"))

  bool from_python(handle given, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const std::optional<Value> number = reprise::python::number_of(given);
    if (number) value = *number;
    return number.has_value();
  }
};

template <>
struct type_caster<reprise::python::Operand> {
  NB_TYPE_CASTER(reprise::python::Operand, const_name("reprise._core.Tensor | float"))

  bool from_python(handle given, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value = {};
    if (!given.is_none() && try_cast(given, value.tensor, false)) return true;
    return try_cast(given, value.number);
  }
};

template <>
struct type_caster<reprise::python::Sizes> {
  NB_TYPE_CASTER(reprise::python::Sizes, const_name("int | collections.abc.Sequence[int]"))

  bool from_python(handle given, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (reprise::i64 only = 0; !PySequence_Check(given.ptr()) && try_cast(given, only)) {
      value.entries = {only};
      return true;
    }
    return try_cast(given, value.entries);
  }
};

}  // namespace nanobind::detail
