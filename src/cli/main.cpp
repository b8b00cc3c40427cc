// The syntax of the `reprise` command, and its exit codes.

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <sstream>

#include "cli/bench/benchmark.hpp"
#include "cli/commands.hpp"
#include "cli/graph/command.hpp"
#include "cli/output.hpp"
#include "cli/serve_command.hpp"
#include "cli/text.hpp"
#include "remote/server/serve.hpp"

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

// Both spellings of a word are taken. CLI11 has a flag's names between commas.
std::string spellings_of(const std::string& name) {
  constexpr std::string_view kColour = "--colour";
  return name.starts_with(kColour) ? name + ",--color" + name.substr(kColour.size()) : name;
}

void declare_flag(CLI::App& command, const Flag& flag, Flags& given) {
  const std::string name = flag.name;
  if (flag.value_name.empty()) {
    command.add_flag_callback(name, [name, &given] { given.add(name, {}); }, flag.help);
    return;
  }
  const auto keep = [name, &given](const std::vector<std::string>& values) {
    given.add(name, values);
    return true;
  };
  command.add_option(spellings_of(name), CLI::callback_t(keep), flag.help)
      ->type_name(flag.value_name)
      ->multi_option_policy(flag.repeats ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::Throw);
}

void add_graph(CLI::App& app, GraphArguments& arguments) {
  CLI::App& graph = *app.add_subcommand("graph", "Analyse a graph file")->require_subcommand(1);
  for (const GraphSubcommand& subcommand : graph_subcommands()) {
    CLI::App& command = *graph.add_subcommand(subcommand.name, subcommand.summary);
    if (subcommand.takes_algorithms) {
      command.add_option("ALGORITHMS", arguments.algorithms, "As in pagerank,degree")->required()->type_name("");
    }
    command.add_option("FILE", arguments.file, "A graph, or - for standard input")->required()->type_name("");
    for (const Flag& flag : subcommand.flags) declare_flag(command, flag, arguments.flags);
    add_device_option(command, arguments.device);
    command.callback([&arguments, subcommand] {
      if (!subcommand.takes_algorithms) arguments.algorithms = subcommand.name;
      run_graph(arguments);
    });
  }
}

#ifdef REPRISE_WITHOUT_BENCHMARKS
void add_bench(CLI::App& /*app*/, BenchArguments& /*arguments*/) {}
#else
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
#endif

void add_serve(CLI::App& app, Flags& given) {
  CLI::App& command = *app.add_subcommand("serve", "Lend this machine's devices to clients on the network");
  for (const Flag& flag : serve_flags()) declare_flag(command, flag, given);
  command.callback([&] { run_serve(given); });
}

ExitCode run(int count, char** words) {
  if (count == 2 && std::string_view(words[1]) == detail::remote::kWorkerArgument) detail::remote::become_worker();
  CLI::App app("Kernels in C++, recorded once and replayed on any device", "reprise");
  app.set_version_flag("--version", "reprise " REPRISE_VERSION);
  app.require_subcommand(1);
  DevicesArguments devices;
  GraphArguments graph;
  BenchArguments bench;
  Flags serve;
  add_devices(app, devices);
  add_graph(app, graph);
  add_bench(app, bench);
  add_serve(app, serve);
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
