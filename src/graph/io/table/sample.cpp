#include "graph/io/table/sample.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace reprise::graph {
namespace {

constexpr std::size_t kLeastBytes = std::size_t{1} << 15U;
constexpr std::size_t kMostBytes = std::size_t{1} << 26U;
constexpr std::size_t kEnoughRows = 8;
constexpr std::size_t kMostRows = 200;

// The `{weight}` of a header is none.
bool starts_a_dictionary(Text text) {
  const Text inside = trimmed(text.substr(text.empty() ? 0 : 1));
  return inside.starts_with('}') || inside.starts_with('\'') || inside.starts_with('"');
}

SampleRow row_of(const Record& record, bool follows_blank_line) {
  return {{record.fields.begin(), record.fields.end()},
          std::string(record.text),
          record.line,
          record.tabs_before_target,
          follows_blank_line,
          record.fields.size() == 2 && starts_a_dictionary(record.attributes)};
}

Sample split_as(Text lines, Dialect dialect, bool is_last) {
  Sample sample{dialect};
  RecordScanner scanner(lines, dialect, 1, is_last);
  bool follows_blank_line = false;
  for (Record record; sample.rows.size() < kMostRows && scanner.next(record);) {
    if (!record.is_empty()) {
      sample.rows.push_back(row_of(record, std::exchange(follows_blank_line, false)));
    } else if (!record.is_marked()) {
      follows_blank_line = true;
    } else if (sample.rows.empty()) {
      if (sample.first_comment.empty()) sample.first_comment = record.text;
      RecordScanner comment(trimmed(record.text).substr(1), dialect, record.line, true);
      if (comment.next(record)) sample.last_comment = row_of(record, false);
    }
  }
  return sample;
}

// Below a header, a field in braces is a cell like any other.
Sample split(Text lines, Dialect dialect, bool is_last) {
  Sample plain = split_as(lines, dialect, is_last);
  if (plain.rows.empty() || !plain.rows.front().field(2).starts_with('{')) return plain;
  dialect.has_attributes = true;
  Sample with_attributes = split_as(lines, dialect, is_last);
  return std::ranges::all_of(with_attributes.rows, &SampleRow::has_attributes) ? with_attributes : plain;
}

// As in `1 2 0,5` and `a b {'x': 1, 'y': 2}`, where the commas separate nothing, and `1<tab>2`, which needs no other
// dialect.
bool is_an_edge_between_blanks(Text line, char separator) {
  std::vector<Text> words;
  split_words(line, words);
  if (words.size() < 2) return false;
  const auto has_separator = [&](Text word) { return word.find(separator) != Text::npos; };
  if (has_separator(words[0]) || has_separator(words[1])) return false;
  if (words.size() > 2 && words[2].starts_with(separator)) return false;
  if (to_real(words[0]) && to_real(words[1])) return true;
  if (words.size() == 2 || separator == '\t') return false;
  return looks_numeric(words[2]) || words[2].starts_with('{') || words[2].starts_with('#');
}

// The rows that this separator splits into one and the same number of fields.
std::size_t votes_for(const Sample& sample) {
  const char separator = sample.dialect.separator;
  std::map<std::size_t, std::size_t> rows_of_width;
  std::size_t most = 0;
  // A header between tabs may have spaces in its names, and below it a third column may have spaces or empty cells.
  const bool has_tabbed_header =
      separator == '\t' && !sample.rows.empty() && sample.rows.front().fields.size() > 1 &&
      !to_real(sample.rows.front().field(0).substr(0, 1)) &&
      (sample.rows.front().fields.size() > 2 || sample.rows.front().text.find(' ') != Text::npos);
  for (const SampleRow& row : sample.rows) {
    if (row.fields.size() < 2 || (!has_tabbed_header && is_an_edge_between_blanks(row.text, separator))) continue;
    most = std::max(most, ++rows_of_width[row.fields.size()]);
  }
  return most;
}

char find_separator(Text lines, bool is_last, std::optional<Format> format) {
  if (format == Format::edge_list) return kBlanks;
  if (format == Format::tsv) return '\t';
  // Excel's own way to say it.
  Text rest = lines;
  if (const Text first = take_line(rest); first.size() == 5 && is_one_of(first.substr(0, 4), {"sep="})) return first[4];
  char best = format ? ',' : kBlanks;
  std::size_t best_votes = 0;
  // Of equals the first wins: a comma may be a decimal mark, and a semicolon may be in a name between tabs.
  for (const char separator : {'\t', ';', ',', '|'}) {
    const Sample sample = split(lines, {separator}, is_last);
    const Sample marked = sample.rows.empty() ? split(lines, {separator, false}, is_last) : Sample();
    const Sample& voters = sample.rows.empty() ? marked : sample;
    const std::size_t votes = votes_for(voters);
    if (votes > best_votes && (format || 2 * votes >= voters.rows.size())) {
      best = separator;
      best_votes = votes;
    }
  }
  return best;
}

// Where the first column is of numbers, nothing that starts with `#` belongs in it.
bool starts_with_numbers(const Sample& sample) {
  const auto numbers =
      std::ranges::count_if(sample.rows, [](const SampleRow& row) { return looks_numeric(row.field(0)); });
  return numbers > 0 && 2 * static_cast<std::size_t>(numbers) >= sample.rows.size();
}

}  // namespace

Sample take_sample(TextFile& file, std::optional<Format> format) {
  for (std::size_t size = kLeastBytes;; size *= 4) {
    const Text lines = file.peek_lines(size);
    const bool is_last = file.is_all_that_is_left(lines);
    refuse_zero_bytes(lines, 1, file.errors());
    const char separator = find_separator(lines, is_last, format);
    Sample sample = split(lines, {separator}, is_last);
    if (separator != kBlanks && !starts_with_numbers(sample)) sample = split(lines, {separator, false}, is_last);
    if (sample.rows.size() < kEnoughRows && !is_last && size < kMostBytes) continue;
    if (sample.rows.empty()) throw file.errors().at(0, "at least one edge", lines.empty() ? "an empty file" : "none");
    return sample;
  }
}

}  // namespace reprise::graph
