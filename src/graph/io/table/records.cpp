#include "graph/io/table/records.hpp"

#include <algorithm>

namespace reprise::graph {
namespace {

constexpr Text kStrayText = "a separator after the closing quote";

bool is_mark(char letter) { return letter == '#' || letter == '%'; }

// As Python prints one.
bool is_dictionary(Text text) { return text == "{}" || (text.starts_with("{'") && text.ends_with('}')); }

}  // namespace

bool Record::is_empty() const { return fault.empty() && std::ranges::all_of(fields, &Text::empty); }

bool Record::is_marked() const {
  const Text start = trimmed(text);
  return !start.empty() && is_mark(start.front());
}

bool RecordScanner::next(Record& record) & {
  if (rest_.empty()) return false;
  const Text before = rest_;
  record.fields.clear();
  record.fault = {};
  record.attributes = {};
  record.line = line_;
  record.text = take_line(rest_);
  if (dialect_.separator == kBlanks) {
    split_at_blanks(record);
  } else if (!split_at_separators(record)) {
    if (!is_last_) {
      rest_ = before;
      line_ = record.line;
      return false;
    }
    record.fault = "a closing quote";
  }
  ++line_;
  return true;
}

std::optional<Text> RecordScanner::take_quoted(Text& text) {
  bool has_doubled = false;
  std::size_t close = text.find('"', 1);
  for (; close != Text::npos && text.substr(close).starts_with("\"\""); close = text.find('"', close + 2)) {
    has_doubled = true;
  }
  if (close == Text::npos) return std::nullopt;
  const Text inside = text.substr(1, close - 1);
  text.remove_prefix(close + 1);
  if (!has_doubled) return inside;
  std::string& plain = rewritten_.emplace_back();
  for (std::size_t at = 0; at < inside.size(); at += inside[at] == '"' ? 2 : 1) plain += inside[at];
  return plain;
}

void RecordScanner::split_at_blanks(Record& record) {
  std::vector<Text>& fields = record.fields;
  record.tabs_before_target = 0;
  bool has_tabs = false;
  bool has_spaces = false;
  const char* const end = record.text.data() + record.text.size();
  for (const char* at = record.text.data();;) {
    u32 tabs = 0;
    for (; at != end && is_blank(*at); ++at) tabs += u32{*at == '\t'};
    if (fields.size() < 2) record.tabs_before_target += tabs;
    // A `%` may start a target.
    if (at == end || *at == '#' || (*at == '%' && fields.size() != 1)) break;
    if (*at == '{' && fields.size() >= 2) {
      record.attributes = {at, end};
      break;
    }
    const char* const begin = at;
    Text rest(at, end);
    const std::optional<Text> quoted = *at == '"' ? take_quoted(rest) : std::nullopt;
    const bool is_quoted = quoted && (rest.empty() || is_blank(rest.front()));
    if (is_quoted) at = rest.data();
    while (at != end && !is_blank(*at)) ++at;
    // Between tabs, a label after the ids is one column however many words it has.
    if (fields.size() >= 3 && has_tabs && !has_spaces && tabs == 0) continue;
    if (!fields.empty()) (tabs > 0 ? has_tabs : has_spaces) |= tabs > 0 || fields.size() < 3;
    fields.push_back(is_quoted ? *quoted : Text(begin, at));
  }
  record.mixes_blanks = has_tabs && has_spaces;
}

bool RecordScanner::split_at_separators(Record& record) {
  const char separator = dialect_.separator;
  const auto skip_blanks = [&](Text& text) {
    while (!text.empty() && text.front() != separator && is_blank(text.front())) text.remove_prefix(1);
  };
  Text line = record.text;
  skip_blanks(line);
  if (line.empty()) return true;
  if (is_mark(line[0]) && (dialect_.marks_are_comments || line.size() == 1 || line[1] == ' ' || is_mark(line[1]))) {
    return true;
  }
  for (;; line.remove_prefix(1)) {
    skip_blanks(line);
    if (dialect_.has_attributes && record.fields.size() == 2 && is_dictionary(trimmed(line))) {
      record.attributes = line;
      return true;
    }
    if (line.starts_with('"')) {
      Text all(line.begin(), rest_.end());
      const std::optional<Text> field = take_quoted(all);
      if (!field) return false;
      record.fields.push_back(*field);
      if (all.data() > line.data() + line.size()) {
        line_ += count_line_ends(*field);
        rest_ = all;
        line = take_line(rest_);
      } else {
        line = {all.begin(), line.end()};
      }
      skip_blanks(line);
      if (!line.empty() && line.front() != separator) {
        record.fault = kStrayText;
        return true;
      }
    } else {
      const auto length = static_cast<std::size_t>(std::ranges::find(line, separator) - line.begin());
      record.fields.push_back(trimmed(line.substr(0, length)));
      line.remove_prefix(length);
    }
    if (line.empty()) return true;
  }
}

}  // namespace reprise::graph
