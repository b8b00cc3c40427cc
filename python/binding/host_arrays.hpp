#pragma once

// Copies between tensors and NumPy's arrays.

#include "binding/arguments.hpp"

namespace reprise::python {

/// Uploads whatever `numpy.asarray` takes, or copies a tensor.
Tensor tensor_from_host(nb::handle values, std::optional<ScalarType> type, const Stream& stream);
/// Waits for the tensor, and gives a new array.
nb::object to_numpy(const Tensor& x);

/// Throws `invalid_argument` for an array with masked values, which `numpy.asarray` would bring to light.
void refuse_masked(const char* call, const char* argument, nb::handle values);

/// `f32` for a float, and for an integer `i32` if it fits: what Python's own numbers become in a tensor.
ScalarType natural_type(const AnyScalar& number);

}  // namespace reprise::python
