#include "cli/graph/report.hpp"

#include <fmt/format.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/json_string.hpp"
#include "base/utf8.hpp"
#include "cli/text.hpp"

namespace reprise::cli {
namespace {

using detail::json_string;

constexpr u32 kRowsOnATerminal = 10;

enum class Form : u8 { csv, json, terminal };
using Cells = std::vector<std::string>;

// Ids in another encoding, such as Latin-1, would become equal if one sign stood for each of their odd bytes.
std::string json_text(const std::string& text) {
  return json_string(detail::as_utf8(text) == text ? text : printable(text));
}

template <class T>
std::string cell_of(Form form, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return form == Form::csv ? csv_field(value) : form == Form::json ? json_text(value) : printable(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (form == Form::json && !std::isfinite(value)) return "null";
    return form == Form::terminal ? fmt::format("{:#.6g}", value) : fmt::format("{}", value);
  } else {
    return fmt::format("{}", value);
  }
}

std::string cell_of(Form form, const std::vector<std::string>& names) {
  if (form != Form::json) return cell_of(form, fmt::format("{}", fmt::join(names, ", ")));
  Cells items(names.size());
  std::ranges::transform(names, items.begin(), json_text);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string cell_of(Form form, const Fact& fact) {
  return std::visit([&](const auto& value) { return cell_of(form, value); }, fact.value);
}

std::string counted(u64 count, std::string_view plural) {
  if (count == 1 && plural.ends_with("ies")) return fmt::format("1 {}y", plural.substr(0, plural.size() - 3));
  return fmt::format("{} {}", count, plural.substr(0, plural.size() - (count == 1 && plural.ends_with('s') ? 1 : 0)));
}

std::vector<u64> first_rows(const graph::Column& column, Order order, u64 count) {
  std::vector<u64> rows(order == Order::as_given ? std::min(count, column.size()) : column.size());
  std::iota(rows.begin(), rows.end(), u64{0});
  if (order == Order::as_given) return rows;
  std::visit(
      [&](const auto& values) {
        // A NaN, which equals nothing, would break the sort.
        const auto missing = std::stable_partition(rows.begin(), rows.end(), [&](u64 row) {
          return column.has_value(row) && std::equal_to()(values[row], values[row]);
        });
        const auto is_before = [&](u64 a, u64 b) {
          return values[a] == values[b] ? a < b : (values[a] < values[b]) == (order == Order::lowest_first);
        };
        const auto end = rows.begin() + static_cast<i64>(std::min<u64>(count, missing - rows.begin()));
        std::nth_element(rows.begin(), end, missing, is_before);
        std::sort(rows.begin(), end, is_before);
      },
      column.data());
  rows.resize(std::min<u64>(count, rows.size()));
  return rows;
}

class Writer {
 public:
  Writer(Output& output, const Report& report, Form form, u64 row_count, const std::stop_token& stop)
      : output_(output), report_(report), form_(form), stop_(stop) {
    for (const Report::Part& part : report.parts) {
      columns_.insert(columns_.end(), part.result.columns.begin(), part.result.columns.end());
    }
    if (!columns_.empty()) rows_ = first_rows(columns_.front().values, report.parts.front().result.order, row_count);
  }

  void write_facts_alone() {
    std::vector<Cells> lines;
    if (form_ == Form::csv) lines.push_back({"property", "value"});
    for (const Fact& fact : graph_facts()) lines.push_back({fact.name, cell_of(form_, fact)});
    if (form_ == Form::terminal) return write_aligned(lines, false);
    for (const Cells& line : lines) write("{}\n", fmt::join(line, ","));
  }

  void write_csv() {
    write("{}\n", fmt::join(heading(), ","));
    for (const u64 row : rows_) write("{}\n", fmt::join(cells(row), ","));
  }

  void write_json() {
    Cells members = members_of(graph_facts());
    if (!report_.device_name.empty()) members.push_back("\"device\": " + json_string(report_.device_name));
    if (report_.subject == Subject::graph) return write("{{\n  {}\n}}\n", fmt::join(members, ",\n  "));
    for (const auto& [algorithm, result] : report_.parts) {
      members.push_back(fmt::format("{}: {{{}}}", json_string(algorithm), fmt::join(members_of(result.facts), ", ")));
    }
    write("{{\n  {},\n  \"results\": [", fmt::join(members, ",\n  "));
    const Cells names = heading();
    for (std::size_t place = 0; place < rows_.size(); ++place) {
      Cells line = cells(rows_[place]);
      for (std::size_t index = 0; index < line.size(); ++index) line[index] = names[index] + ": " + line[index];
      write("{}\n    {{{}}}", place == 0 ? "" : ",", fmt::join(line, ", "));
    }
    write("{}]\n}}\n", rows_.empty() ? "" : "\n  ");
  }

  void write_table() {
    const graph::Graph& graph = report_.graph;
    write("{}, {}{} on {} ({})\n\n", counted(graph.node_count(), "nodes"),
          counted(report_.edge_count(), graph.is_directed() ? "directed edges" : "undirected edges"), facts_in_words(),
          report_.device_name, printable(report_.device_description));
    std::vector<Cells> lines{heading()};
    for (const u64 row : rows_) lines.push_back(cells(row));
    write_aligned(lines, true);
  }

 private:
  template <class... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (stop_.stop_requested()) throw Error(ErrorCode::cancelled, "stopped on request");
    output_.write(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  [[nodiscard]] std::vector<Fact> graph_facts() const {
    const graph::Graph& graph = report_.graph;
    std::vector<Fact> facts{
        {"nodes", u64{graph.node_count()}}, {"edges", report_.edge_count()}, {"directed", graph.is_directed()}};
    for (const auto& [algorithm, result] : report_.parts) {
      if (report_.subject == Subject::graph) facts.insert(facts.end(), result.facts.begin(), result.facts.end());
    }
    return facts;
  }

  [[nodiscard]] static Cells members_of(const std::vector<Fact>& facts) {
    Cells members;
    for (const Fact& fact : facts) members.push_back(json_string(fact.name) + ": " + cell_of(Form::json, fact));
    return members;
  }

  [[nodiscard]] std::string facts_in_words() const {
    std::string words;
    for (const auto& [algorithm, result] : report_.parts) {
      Cells phrases;
      for (const Fact& fact : result.facts) {
        std::string name = fact.name;
        std::ranges::replace(name, '_', ' ');
        const u64* count = name.ends_with('s') ? std::get_if<u64>(&fact.value) : nullptr;
        phrases.push_back(count != nullptr ? counted(*count, name) : name + " " + cell_of(form_, fact));
      }
      if (phrases.empty()) continue;
      words += fmt::format("; {}{}", report_.parts.size() > 1 ? algorithm + ": " : "", fmt::join(phrases, ", "));
    }
    return words;
  }

  [[nodiscard]] Cells heading() const {
    Cells names = report_.subject == Subject::nodes ? Cells{"node"} : Cells{"source", "target"};
    for (const ResultColumn& column : columns_) names.push_back(column.name);
    for (std::string& name : names) name = cell_of(form_, name);
    return names;
  }

  [[nodiscard]] Cells cells(u64 row) const {
    const auto id = [&](u32 node) { return cell_of(form_, report_.graph.id(node)); };
    Cells line;
    line.reserve(columns_.size() + 2);
    if (report_.subject == Subject::nodes) {
      line.push_back(id(static_cast<u32>(row)));
    } else {
      const graph::Edge ends =
          report_.subject == Subject::edges ? report_.graph.edge(row) : report_.parts.front().result.pairs.at(row);
      line = {id(ends.source), id(ends.target)};
    }
    for (const auto& [name, column, holds_nodes] : columns_) {
      if (!column.has_value(row) || (holds_nodes && column.values<u32>()[row] == graph::kNone)) {
        line.emplace_back(form_ == Form::json ? "null" : "");
      } else if (holds_nodes) {
        line.push_back(id(column.values<u32>()[row]));
      } else {
        line.push_back(std::visit([&](const auto& values) { return cell_of(form_, values[row]); }, column.data()));
      }
    }
    return line;
  }

  void write_aligned(const std::vector<Cells>& lines, bool is_numbered) {
    std::vector<std::size_t> widths(lines.front().size());
    for (const Cells& line : lines) {
      for (std::size_t index = 0; index < line.size(); ++index) {
        widths[index] = std::max(widths[index], width_of(line[index]));
      }
    }
    const std::size_t place_width = std::to_string(lines.size() - 1).size();
    for (std::size_t place = 0; place < lines.size(); ++place) {
      if (is_numbered) write("{:>{}}  ", place == 0 ? "#" : std::to_string(place), place_width);
      const Cells& line = lines[place];
      for (std::size_t index = 0; index + 1 < line.size(); ++index) {
        write("{}{:{}}  ", line[index], "", widths[index] - width_of(line[index]));
      }
      write("{}\n", line.back());
    }
  }

  Output& output_;
  const Report& report_;
  Form form_;
  const std::stop_token& stop_;
  std::vector<ResultColumn> columns_;
  std::vector<u64> rows_;
};

}  // namespace

void write_report(Output& output, const Report& report, const ReportStyle& style, const std::stop_token& stop) {
  if (const std::string& document = report.parts.front().result.document; !document.empty()) {
    return output.write(document);
  }
  const Form form = style.is_json                                ? Form::json
                    : style.may_be_table && output.is_terminal() ? Form::terminal
                                                                 : Form::csv;
  const u64 row_count = style.top ? *style.top : form == Form::terminal ? kRowsOnATerminal : ~u64{0};
  Writer writer(output, report, form, row_count, stop);
  if (form == Form::json) return writer.write_json();
  if (report.subject == Subject::graph) return writer.write_facts_alone();
  if (form == Form::csv) return writer.write_csv();
  writer.write_table();
}

}  // namespace reprise::cli
