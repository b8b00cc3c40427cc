#pragma once

// ONNX's operators in terms of tensor ops.

#include <functional>

#include "conformance/onnx/onnx_case.hpp"

namespace reprise::test {

/// A case's inputs and attributes, as an operator sees them.
class Node {
 public:
  Node(const Stream& stream, const OnnxCase& source);

  [[nodiscard]] std::size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] std::size_t output_count() const { return source_.outputs.size(); }
  [[nodiscard]] bool has(std::size_t input) const { return inputs_.contains(input); }
  /// No tensor if the input is absent.
  [[nodiscard]] Tensor operator[](std::size_t input) const { return has(input) ? inputs_.at(input) : Tensor(); }
  /// An input that gives axes, sizes or bounds, which are host numbers here. Empty if it is absent.
  [[nodiscard]] std::vector<i64> list(std::size_t input) const;

  [[nodiscard]] std::vector<i64> integers(const std::string& name) const;
  [[nodiscard]] i64 integer(const std::string& name, i64 fallback = 0) const;
  [[nodiscard]] std::optional<f32> real(const std::string& name) const;
  [[nodiscard]] std::string text(const std::string& name) const;

 private:
  const OnnxCase& source_;
  std::map<std::size_t, Tensor> inputs_;
};

/// An operator's outputs by position.
struct Outputs : std::vector<Tensor> {
  using std::vector<Tensor>::vector;
  Outputs(const Tensor& only) { push_back(only); }
};

using Operators = std::map<std::string, std::function<Outputs(const Node&)>>;

Operators elementwise_operators();
Operators reducing_operators();
Operators indexing_operators();
Operators layer_operators();

}  // namespace reprise::test
