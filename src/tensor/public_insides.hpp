#pragma once

// The private names that the public headers have to declare.

#include <reprise/detail/tensor_ops.hpp>

namespace reprise::lazy {

using detail::tensors::Array;
using detail::tensors::Insides;
using detail::tensors::Layout;
using detail::tensors::map;
using detail::tensors::OpCode;
using detail::tensors::reduce;

}  // namespace reprise::lazy
