#include "cli/bench/benchmark.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace reprise::cli {

double median_us(int runs, detail::FunctionRef<void()> body) {
  constexpr int kWarmUps = 2;
  std::vector<double> times;
  for (int run = -kWarmUps; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    body();
    const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    if (run >= 0) times.push_back(taken.count());
  }
  std::ranges::sort(times);
  return times.at(times.size() / 2);
}

void require_result(bool is_right, std::string_view what) {
  if (!is_right) throw std::runtime_error("bench: wrong result from " + std::string(what));
}

}  // namespace reprise::cli
