#include "cli/graph/output_name.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <system_error>

namespace reprise::cli {
namespace {

constexpr auto kNeverWritten =
    std::to_array<std::string_view>({".png", ".jpg", ".jpeg",    ".gif",   ".pdf", ".html", ".htm",     ".xlsx", ".xls",
                                     ".ods", ".tsv", ".parquet", ".jsonl", ".npy", ".gml",  ".graphml", ".gexf", ".mtx",
                                     ".dot", ".gz",  ".zst",     ".zip",   ".xz",  ".bz2",  ".svgz"});

}  // namespace

bool output_ends_with(const Flags& flags, std::string_view ending) {
  std::string name = flags.text("--output").value_or("");
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name.ends_with(ending);
}

bool asks_for_json(const Flags& flags) { return flags.has("--json") || output_ends_with(flags, ".json"); }

void check_output_name(const Flags& flags, bool is_picture, const std::string& input) {
  const std::string name = flags.text("--output").value_or("-");
  if (name == "-") return;
  const auto ends_with = [&](std::string_view ending) { return output_ends_with(flags, ending); };
  const bool is_foreign = std::ranges::any_of(kNeverWritten, ends_with);
  if (is_picture && (is_foreign || ends_with(".csv") || ends_with(".json"))) {
    refuse_flag("--output", "the name of an SVG, for a picture", name);
  }
  if (!is_picture && (is_foreign || ends_with(".svg"))) {
    refuse_flag("--output", "the name of a CSV or JSON file, or for `layout` of an SVG", name);
  }
  if (flags.has("--json") && ends_with(".csv")) refuse_flag("--output", "the name of a JSON file, with --json", name);
  // A name that leads nowhere is reported when it is opened.
  std::error_code ignored;
  if (std::filesystem::is_regular_file(name, ignored) &&
      std::filesystem::equivalent(name, input == "-" ? "/dev/stdin" : input, ignored)) {
    refuse_flag("--output", "another file than the graph's, which would be lost", name);
  }
}

}  // namespace reprise::cli
