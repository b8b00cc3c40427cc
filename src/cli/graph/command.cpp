#include "cli/graph/command.hpp"

#include <fmt/format.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "cli/graph/algorithm.hpp"
#include "cli/graph/cluster.hpp"
#include "cli/graph/interruption.hpp"
#include "cli/graph/output_name.hpp"
#include "cli/graph/progress_line.hpp"
#include "cli/graph/read_flags.hpp"
#include "cli/graph/report.hpp"
#include "cli/graph/value_source.hpp"
#include "cli/text.hpp"

namespace reprise::cli {
namespace {

constexpr const char* kDistributed = "--distributed";

bool is_joinable(const Algorithm& algorithm) {
  return algorithm.subject == Subject::nodes || algorithm.subject == Subject::edges;
}

// Each name once, with the help of the first algorithm that has it.
std::vector<Flag> flags_of(const std::vector<Algorithm>& chosen) {
  std::vector<Flag> flags;
  const auto add = [&](const Flag& flag) {
    if (std::ranges::count(flags, flag.name, &Flag::name) == 0) flags.push_back(flag);
  };
  const auto all_use = [&](WeightUse use) {
    return std::ranges::all_of(chosen, [&](const Algorithm& each) { return each.weights == use; });
  };
  for (const Algorithm& algorithm : chosen) std::ranges::for_each(algorithm.flags, add);
  // Both are taken, so that nobody need remember which is whose default.
  if (!all_use(WeightUse::never)) {
    add({"--weighted", "",
         all_use(WeightUse::by_default)
             ? "Use the edges' weights, and fail without any (default: use any that there are)"
             : "Use the edges' weights"});
    add({"--unweighted", "",
         all_use(WeightUse::on_request) ? "Ignore the edges' weights (the default)" : "Ignore the edges' weights"});
  }
  for (const Algorithm& algorithm : chosen) {
    if (algorithm.subject != Subject::graph) {
      add({"--top", "N", "Give only the first N rows (default: 10 on a terminal, else all)"});
    }
    if (algorithm.needs_device) {
      add({"--memory-budget", "SIZE", "The most of the device's memory that the graph may take, as in 512M or 8G"});
    }
  }
  add({"--output", "FILE", "Write to this file, which is replaced whole or not at all"});
  add({"--json", "", "Write JSON, as an --output that ends in .json does too"});
  std::ranges::for_each(read_flags(), add);
  return flags;
}

// Its own, and then those of the algorithms that its value flags could name.
std::vector<Flag> subcommand_flags(const Algorithm& algorithm) {
  std::vector<Flag> flags = flags_of({algorithm});
  if (algorithm.value_flags.empty()) return flags;
  for (const Algorithm& other : algorithms()) {
    if (!is_value_source(other)) continue;
    for (Flag flag : flags_of({other})) {
      flag.help = fmt::format("With {}: {}", other.name, flag.help);
      if (std::ranges::count(flags, flag.name, &Flag::name) == 0) flags.push_back(flag);
    }
  }
  return flags;
}

// An algorithm's own flag says whose it is. Where their helps differ, as in a default, none of them is shown.
std::vector<Flag> run_flags(const std::vector<Algorithm>& joinable) {
  std::vector<Flag> flags = flags_of(joinable);
  for (Flag& flag : flags) {
    std::vector<std::string_view> owners;
    bool is_one_help = true;
    for (const Algorithm& algorithm : joinable) {
      const auto own = std::ranges::find(algorithm.flags, flag.name, &Flag::name);
      if (own == algorithm.flags.end()) continue;
      owners.push_back(algorithm.name);
      is_one_help = is_one_help && own->help == flag.help;
    }
    if (owners.empty()) continue;
    flag.help = fmt::format("With {}: {}", fmt::join(owners, ", "), is_one_help ? flag.help : "see the help of each");
  }
  return flags;
}

std::vector<Algorithm> choose(const std::string& list) {
  const std::vector<Algorithm> all = algorithms();
  std::vector<Algorithm> chosen;
  std::istringstream names(list + ",");
  for (std::string name; std::getline(names, name, ',');) {
    const auto found = std::ranges::find(all, name, &Algorithm::name);
    if (found == all.end()) {
      std::vector<std::string> known;
      for (const Algorithm& each : all) {
        if (is_joinable(each)) known.push_back(each.name);
      }
      refuse_flag("run", fmt::format("names between commas, from {}", fmt::join(known, ", ")), name);
    }
    if (std::ranges::count(chosen, name, &Algorithm::name) > 0) refuse_flag("run", "each algorithm once", list);
    if (!chosen.empty() && (found->subject != chosen.front().subject || !is_joinable(*found))) {
      refuse_flag("run", "algorithms that all give a value for each node, or all for each edge", list);
    }
    chosen.push_back(*found);
  }
  return chosen;
}

void check_flags_apply(const std::vector<Algorithm>& chosen, const Flags& flags) {
  const std::vector<Flag> known = flags_of(chosen);
  for (const std::string& name : flags.names()) {
    if (name == kDistributed || std::ranges::count(known, name, &Flag::name) > 0) continue;
    std::vector<std::string> names(chosen.size());
    std::ranges::transform(chosen, names.begin(), &Algorithm::name);
    throw Error(ErrorCode::invalid_argument,
                fmt::format("expected only flags of {}, received \"{}\"", fmt::join(names, ", "), name));
  }
}

bool gives_document(const Algorithm& algorithm, const Flags& flags) {
  return algorithm.gives_document != nullptr && algorithm.gives_document(flags);
}

void check_document_is_alone(const std::vector<Algorithm>& chosen, const Flags& flags) {
  for (const Algorithm& algorithm : chosen) {
    if (!gives_document(algorithm, flags)) continue;
    if (chosen.size() == 1 && !flags.has("--json") && !flags.has("--top")) continue;
    throw Error(ErrorCode::invalid_argument,
                algorithm.name + ": a picture is no table, so it goes with no --json, --top or other algorithm");
  }
}

// Naming the column of weights asks for them.
bool asks_for_weights(const Flags& flags) {
  static_cast<void>(flags.either("--weight-column", "--unweighted"));
  return flags.either("--weighted", "--unweighted").value_or(flags.has("--weight-column"));
}

bool uses_weights(const Algorithm& algorithm, const Flags& flags) {
  if (algorithm.weights == WeightUse::by_default) return asks_for_weights(flags) || !flags.has("--unweighted");
  return algorithm.weights == WeightUse::on_request && asks_for_weights(flags);
}

}  // namespace

std::vector<GraphSubcommand> graph_subcommands() {
  std::vector<GraphSubcommand> subcommands;
  std::vector<Algorithm> joinable;
  for (const Algorithm& algorithm : algorithms()) {
    subcommands.push_back({algorithm.name, algorithm.summary, subcommand_flags(algorithm)});
    if (algorithm.can_distribute) {
      subcommands.back().flags.push_back({kDistributed, "", "Divide the graph among the ranks of mpirun or srun"});
    }
    if (is_joinable(algorithm)) joinable.push_back(algorithm);
  }
  subcommands.push_back({"run", "Read once, run several algorithms, and write one table", run_flags(joinable), true});
  return subcommands;
}

void run_graph(const GraphArguments& arguments) {
  // Reading may take long, so what can be refused at once goes first.
  const Flags& flags = arguments.flags;
  const bool is_distributed = flags.has(kDistributed);
  if (is_distributed) enter_distributed_program();
  const std::vector<Algorithm> chosen = choose(arguments.algorithms);
  const std::vector<ValueSource> sources = value_sources(chosen, flags);
  const std::vector<Algorithm> used = with_sources(chosen, sources);
  check_flags_apply(used, flags);
  check_document_is_alone(chosen, flags);
  check_output_name(flags, gives_document(chosen.front(), flags), arguments.file);
  std::map<std::string, Job> jobs;
  for (const Algorithm& algorithm : used) jobs[algorithm.name] = algorithm.prepare(flags);
  const ReportStyle style{
      .is_json = asks_for_json(flags), .top = flags.whole("--top", 1), .may_be_table = !is_distributed};
  graph::ReadOptions read_options = read_options_from(flags);
  read_options.with_weights =
      std::ranges::any_of(used, [&](const Algorithm& each) { return uses_weights(each, flags); });
  read_options.with_columns = std::ranges::any_of(used, &Algorithm::needs_columns) ||
                              std::ranges::any_of(sources, [](const ValueSource& each) { return !each.algorithm; });

  Interruption interruption;
  ProgressLine progress;
  const graph::RunOptions run{.progress = [&](const graph::Progress& now) { progress.show(now); },
                              .stop = interruption.token(),
                              .limits = {.budget_bytes = flags.bytes("--memory-budget").value_or(0)}};
  const auto cluster = is_distributed ? join_cluster(arguments.device, arguments.file, read_options, run) : nullptr;
  if (is_distributed && !cluster) return;
  std::unique_lock<std::mutex> writing;
  Output output(flags.text("--output").value_or(""));
  std::optional<Device> device;
  if (std::ranges::any_of(chosen, &Algorithm::needs_device)) {
    device = cluster ? cluster->device() : Device::open(arguments.device.name, arguments.device.options);
  }

  read_options.on_warning = [&](const std::string& text) {
    progress.clear();
    std::fprintf(stderr, "reprise: warning: %s\n", printable(text).c_str());
  };
  read_options.progress = run.progress;
  read_options.stop = run.stop;
  Report report{.graph = cluster ? cluster->read() : graph::read(arguments.file, read_options),
                .subject = chosen.front().subject};
  if (cluster) report.edges_elsewhere = cluster->edge_count();
  const bool has_weights = cluster ? cluster->is_weighted() : report.graph.is_weighted();
  if (asks_for_weights(flags) && read_options.with_weights && !has_weights && report.edge_count() > 0) {
    throw Error(ErrorCode::bad_file, arguments.file +
                                         ": expected weights, found none; if a column has them, name it "
                                         "with --weight-column");
  }
  JobInput input{device, report.graph, run};
  input.cluster = cluster.get();
  const auto result_of = [&](const Algorithm& algorithm) {
    input.is_weighted = has_weights && uses_weights(algorithm, flags);
    return jobs.at(algorithm.name)(input);
  };
  input.values = find_values(sources, report.graph, result_of);
  for (const Algorithm& algorithm : chosen) report.parts.push_back({algorithm.name, result_of(algorithm)});
  if (device) {
    report.device_name = device->info().name;
    report.device_description = device->info().description;
  }

  if (cluster) report.graph = cluster->named_nodes();

  progress.clear();
  if (output.replaces_a_file()) writing = interruption.postpone();
  write_report(output, report, style, run.stop);
  output.finish();
}

}  // namespace reprise::cli
