#pragma once

// What the two CPU baselines share: memory, timing and the command line.

#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include "../src/cli/bench/cpu_problems.hpp"

namespace baseline {

using namespace reprise::cli::problems;
using std::uint32_t;
using std::uint8_t;

inline constexpr uint32_t kCount = kSide * kSide;

/// Aligned and in huge pages, as Reprise's buffers are, so that only the code differs.
template <class T>
class Array : public std::span<T> {
 public:
  explicit Array(const std::vector<T>& values) : std::span<T>(allocate(values.size()), values.size()) {
    std::ranges::copy(values, this->begin());
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { std::free(this->data()); }

 private:
  static T* allocate(std::size_t count) {
    constexpr std::size_t kHugePageBytes = std::size_t{2} << 20U;
    const std::size_t size_bytes = (count * sizeof(T) + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
    void* start = std::aligned_alloc(kHugePageBytes, size_bytes);
    if (start == nullptr) throw std::bad_alloc();
    madvise(start, size_bytes, MADV_HUGEPAGE);
    return static_cast<T*>(start);
  }
};

/// The median of `runs` calls, after two that are not counted. A slow body gets as few as three.
template <class Body>
double median_us(const Body& body, int runs = kRuns) {
  constexpr double kEnoughUs = 1e6;
  std::vector<double> times;
  double total = 0;
  for (int run = -2; run < runs && (run < 3 || total < kEnoughUs); ++run) {
    const auto start = std::chrono::steady_clock::now();
    body();
    const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    if (run >= 0) total += times.emplace_back(taken.count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

inline double checked(double time_us, bool is_right) {
  if (!is_right) throw std::runtime_error("wrong result");
  return time_us;
}

/// Runs the problems that the command line names, or all, and prints the time of each.
inline int run(int argc, char** argv, const std::map<std::string, double (*)()>& problems) {
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) std::ranges::transform(problems, std::back_inserter(names), [](auto& each) { return each.first; });
  for (const std::string& name : names) {
    try {
      if (!problems.contains(name)) throw std::runtime_error("there is no such problem");
      std::printf("%s: %.2f us\n", name.c_str(), problems.at(name)());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
      return 1;
    }
  }
  return 0;
}

}  // namespace baseline
