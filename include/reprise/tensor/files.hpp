#pragma once

// Tensors in NumPy's and Hugging Face's file formats. A file that cannot be read or written, or breaks its format, is
// `bad_file`; one that is sound but holds a type or a rank that no tensor has is `unsupported`. A save waits for its
// tensors, and replaces the file only once all of it is written.

#include <reprise/tensor/handle.hpp>

#include <map>

#pragma GCC visibility push(default)

namespace reprise {

/// Reads an `.npy` file of numbers or bool, of either byte order, in C or Fortran order.
Tensor load_npy(const Stream& stream, const std::string& path);
/// Throws `unsupported` for `bf16`, which the format lacks.
void save_npy(const std::string& path, const Tensor& tensor);

/// What a safetensors file holds.
struct NamedTensors {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata = {};
};

/// Checks the whole header, and then uploads each tensor to memory of its own.
NamedTensors load_safetensors(const Stream& stream, const std::string& path);
/// Throws `invalid_argument` for text that is not UTF-8, and for a tensor named `__metadata__`.
void save_safetensors(const std::string& path, const NamedTensors& contents);

}  // namespace reprise

#pragma GCC visibility pop
