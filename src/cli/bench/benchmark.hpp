#pragma once

// What a benchmark of `reprise bench` is. Each lives in a file of its own and has a row in catalogue.cpp.

#include <reprise/detail/function_ref.hpp>
#include <reprise/device.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::cli {

struct Figure {
  /// As in `eager`. It is shown after its benchmark's name, and bench/compare.py finds it by the two.
  std::string name;
  double value = 0;
  /// As in `us` or `GB/s`.
  std::string unit;
};

using Figures = std::vector<Figure>;

struct Benchmark {
  std::string_view name;
  std::string_view summary;
  Figures (*run)(const Device& device);
  /// False for one that takes minutes or gigabytes, and so runs only when it is named.
  bool runs_by_default = true;
};

std::span<const Benchmark> benchmarks();

/// The median wall time of `runs` calls of `body`, after two that are not counted. `body` must wait for the device.
double median_us(int runs, detail::FunctionRef<void()> body);

/// Throws unless `is_right`: a figure for a wrong result is worth nothing.
void require_result(bool is_right, std::string_view what);

}  // namespace reprise::cli
