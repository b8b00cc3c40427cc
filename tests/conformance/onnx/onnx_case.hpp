#pragma once

// One of ONNX's operator cases: a model of one node, its inputs and the outputs that it must give.

#include <reprise/tensor.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace reprise::test {

/// Elements on the host.
struct Array {
  ScalarType type = ScalarType::f32;
  Shape shape;
  std::string bytes;

  [[nodiscard]] std::size_t size() const;
  /// Exact for every type.
  [[nodiscard]] long double at(std::size_t index) const;
};

struct Attribute {
  std::vector<i64> integers;
  f32 real = 0;
  std::string text;
};

struct OnnxCase {
  std::string name;
  std::string op;
  std::map<std::string, Attribute> attributes;
  /// By their positions in the node, where an optional one may be absent.
  std::map<std::size_t, Array> inputs;
  std::map<std::size_t, Array> outputs;
};

OnnxCase read_case(const std::filesystem::path& folder);
ScalarType type_from_onnx(i64 code);

}  // namespace reprise::test
