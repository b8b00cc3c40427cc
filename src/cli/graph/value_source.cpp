#include "cli/graph/value_source.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace reprise::cli {
namespace {

constexpr std::string_view kColumnPrefix = "column:";

ValueSource parse(const std::string& flag, const std::string& text) {
  if (text.starts_with(kColumnPrefix)) return {flag, std::nullopt, text.substr(kColumnPrefix.size())};
  for (const Algorithm& algorithm : algorithms()) {
    if (!is_value_source(algorithm)) continue;
    if (text == algorithm.name) return {flag, algorithm, ""};
    if (text.starts_with(algorithm.name + ".")) return {flag, algorithm, text.substr(algorithm.name.size() + 1)};
  }
  return {flag, std::nullopt, text};
}

template <class Named>
std::string names_of(const std::vector<Named>& all) {
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &Named::name);
  return all.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

NodeValues from_file(const ValueSource& source, const graph::Graph& graph) {
  const std::vector<graph::NamedColumn>& columns = graph.columns().nodes;
  const auto found = std::ranges::find(columns, source.column, &graph::NamedColumn::name);
  if (found != columns.end()) return {{found->name, found->column}};
  std::vector<Algorithm> known = algorithms();
  std::erase_if(known, [](const Algorithm& each) { return !is_value_source(each); });
  refuse_flag(source.flag,
              fmt::format("an algorithm ({}) or a node column of the file ({})", names_of(known), names_of(columns)),
              source.column);
}

NodeValues from_result(const ValueSource& source, const Result& result) {
  if (source.column.empty()) return {result.columns.at(0), result.order};
  const auto found = std::ranges::find(result.columns, source.column, &ResultColumn::name);
  if (found != result.columns.end()) return {*found, result.order};
  refuse_flag(source.flag, fmt::format("a column of that result ({})", names_of(result.columns)), source.column);
}

}  // namespace

bool is_value_source(const Algorithm& algorithm) {
  return algorithm.subject == Subject::nodes && algorithm.value_flags.empty();
}

std::vector<ValueSource> value_sources(const std::vector<Algorithm>& chosen, const Flags& flags) {
  std::vector<ValueSource> sources;
  for (const Algorithm& algorithm : chosen) {
    for (const std::string& flag : algorithm.value_flags) {
      if (const std::optional<std::string> text = flags.text(flag)) sources.push_back(parse(flag, *text));
    }
  }
  return sources;
}

std::vector<Algorithm> with_sources(std::vector<Algorithm> chosen, const std::vector<ValueSource>& sources) {
  for (const auto& [flag, algorithm, column] : sources) {
    if (algorithm && std::ranges::count(chosen, algorithm->name, &Algorithm::name) == 0) chosen.push_back(*algorithm);
  }
  return chosen;
}

std::map<std::string, NodeValues> find_values(const std::vector<ValueSource>& sources, const graph::Graph& graph,
                                              detail::FunctionRef<Result(const Algorithm&)> result_of) {
  std::map<std::string, NodeValues> values;
  // A mistyped name is refused before anything runs.
  for (const ValueSource& source : sources) {
    if (!source.algorithm) values.emplace(source.flag, from_file(source, graph));
  }
  std::map<std::string, Result> results;
  for (const ValueSource& source : sources) {
    if (!source.algorithm) continue;
    const auto [result, is_new] = results.try_emplace(source.algorithm->name);
    if (is_new) result->second = result_of(*source.algorithm);
    values.emplace(source.flag, from_result(source, result->second));
  }
  return values;
}

}  // namespace reprise::cli
