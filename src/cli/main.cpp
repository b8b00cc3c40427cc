// The syntax of the `reprise` command, and its exit codes.

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <limits>
#include <sstream>

#include "cli/bench/benchmark.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/text.hpp"

namespace reprise::cli {
namespace {

enum ExitCode : int { kSuccess, kFailure, kBadUsage, kNotConverged };

ExitCode exit_code_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::bad_file: return kBadUsage;
    case ErrorCode::not_converged: return kNotConverged;
    default: return kFailure;
  }
}

// A message may quote a file's contents, so it is made printable line by line.
ExitCode complain(ExitCode code, const std::string& message) {
  std::istringstream lines("reprise: " + message);
  for (std::string line; std::getline(lines, line);) std::fprintf(stderr, "%s\n", printable(line).c_str());
  return code;
}

// CLI11's own conversions take "010" for eight, and let "nan" through a range.
template <class Number, class Target>
void add_number(CLI::App& command, const std::string& name, Target& target, Number least, Number most,
                const std::string& expected, const std::string& help) {
  const auto parse = [=, &target](const std::string& text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !(value >= least && value <= most)) {
      throw CLI::ValidationError(name, fmt::format("expected {}, received \"{}\"", expected, text));
    }
    target = value;
  };
  command.add_option_function<std::string>(name, parse, help)->type_name(std::is_integral_v<Number> ? "N" : "X");
}

void add_device_option(CLI::App& command, DeviceArguments& device) {
  command.add_option("--device", device.name, "As `reprise devices` names it (default: REPRISE_DEVICE, else the best)")
      ->type_name("D");
  command.add_flag("--checked", device.options.checked, "Check every kernel's arithmetic and indices");
}

void add_devices(CLI::App& app, DevicesArguments& arguments) {
  CLI::App& command = *app.add_subcommand("devices", "List the devices, and what to install for a missing back end");
  command.add_flag("--json", arguments.json, "Write JSON");
  command.callback([&] { run_devices(arguments); });
}

void add_pagerank(CLI::App& graph, PageRankArguments& arguments) {
  constexpr u32 kMost = std::numeric_limits<u32>::max();
  CLI::App& command = *graph.add_subcommand("pagerank", "Rank the nodes of a graph");
  command.add_option("FILE", arguments.file, "An edge list, or - for standard input")->required()->type_name("");
  add_device_option(command, arguments.device);
  add_number(command, "--top", arguments.top, 1U, kMost, "a whole number from 1 to 4294967295",
             "Give only the N highest (default: 10 on a terminal, else all)");
  command.add_flag("--undirected", arguments.undirected, "Take each edge both ways");
  add_number(command, "--damping", arguments.options.damping, 0.0, 1.0, "a number from 0 to 1",
             "The chance of following an edge (default: 0.85)");
  add_number(command, "--tolerance", arguments.options.tolerance, std::numeric_limits<f64>::min(),
             std::numeric_limits<f64>::max(), "a number above 0",
             "Stop when all ranks together change by less (default: 1e-6)");
  add_number(command, "--iterations", arguments.options.iterations, 0U, kMost, "a whole number from 0 to 4294967295",
             "Run exactly N iterations, whatever the tolerance");
  command.add_option("--output", arguments.output, "Write CSV to this file")
      ->type_name("FILE")
      ->check([](const std::string& path) { return path.empty() ? "expected a file name, received \"\"" : ""; });
  command.callback([&] { run_pagerank(arguments); });
}

void add_bench(CLI::App& app, BenchArguments& arguments) {
  CLI::App& command = *app.add_subcommand("bench", "Measure a device");
  command.add_option("NAME", arguments.names, "The benchmarks to run (default: all without a *)")->type_name("");
  add_device_option(command, arguments.device);
  command.add_flag("--json", arguments.json, "Write JSON");
  std::string list = "Benchmarks:";
  for (const Benchmark& benchmark : benchmarks()) {
    list += fmt::format("\n{} {:<14} {}", benchmark.runs_by_default ? ' ' : '*', benchmark.name, benchmark.summary);
  }
  command.footer(list);
  command.callback([&] { run_bench(arguments); });
}

ExitCode run(int count, char** words) {
  CLI::App app("Kernels in C++, recorded once and replayed on any device", "reprise");
  app.set_version_flag("--version", "reprise " REPRISE_VERSION);
  app.require_subcommand(1);
  DevicesArguments devices;
  PageRankArguments pagerank;
  BenchArguments bench;
  add_devices(app, devices);
  add_pagerank(*app.add_subcommand("graph", "Analyse a graph file")->require_subcommand(1), pagerank);
  add_bench(app, bench);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    Output output;
    output.write(text.str());
    output.finish();
  } catch (const CLI::ParseError& error) {
    // Of a mistyped subcommand CLI11 says only that one is required.
    const std::vector<std::string> unknown = app.remaining(true);
    const std::string problem = unknown.empty() ? error.what() : fmt::format("unexpected argument \"{}\"", unknown[0]);
    return complain(kBadUsage, problem + "\nRun with --help for more.");
  }
  return kSuccess;
}

}  // namespace
}  // namespace reprise::cli

int main(int count, char** words) {
  using namespace reprise::cli;
  // A closed pipe or a limit on file size then fails the write, which is reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run(count, words);
  } catch (const reprise::Error& error) {
    return complain(exit_code_of(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return complain(kFailure, "out of host memory");
  } catch (const std::exception& error) {
    return complain(kFailure, error.what());
  }
}
