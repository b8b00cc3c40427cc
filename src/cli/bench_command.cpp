#include <fmt/core.h>
#include <reprise/error.hpp>

#include <algorithm>

#include "cli/bench/benchmark.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/output.hpp"

namespace reprise::cli {
namespace {

std::vector<Benchmark> choose(const std::vector<std::string>& names) {
  const std::span<const Benchmark> all = benchmarks();
  std::vector<Benchmark> chosen;
  if (names.empty()) std::ranges::copy_if(all, std::back_inserter(chosen), &Benchmark::runs_by_default);
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &Benchmark::name);
    if (found == all.end()) {
      std::string known;
      for (const Benchmark& benchmark : all) known += fmt::format("{}{}", known.empty() ? "" : ", ", benchmark.name);
      throw Error(ErrorCode::invalid_argument, fmt::format("bench: expected one of {}, received \"{}\"", known, name));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

}  // namespace

void run_bench(const BenchArguments& arguments) {
  const std::vector<Benchmark> chosen = choose(arguments.names);
  const Device device = Device::open(arguments.device.name, arguments.device.options);
  Output output;
  const auto show = [&](const std::string& line) {
    if (arguments.json) return;
    output.write(line);
    output.flush();
  };
  show(fmt::format("{} ({})\n", device.info().name, device.info().description));
  Figures figures;
  for (const Benchmark& benchmark : chosen) {
    for (Figure& figure : benchmark.run(device)) {
      figure.name = fmt::format("{}.{}", benchmark.name, figure.name);
      show(fmt::format("{:<40} {:>14.2f} {}\n", figure.name, figure.value, figure.unit));
      figures.push_back(std::move(figure));
    }
  }
  if (arguments.json) output.write(to_json(device.info(), figures));
  output.finish();
}

}  // namespace reprise::cli
