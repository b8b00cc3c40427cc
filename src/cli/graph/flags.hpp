#pragma once

#include <reprise/types.hpp>

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::cli {

struct Flag {
  std::string name;
  /// As in `N` or `FILE`. Empty for a switch.
  std::string value_name;
  std::string help;
  bool repeats = false;
};

/// The flags that were given, by name. A value that is not what is asked for is `invalid_argument`, naming its flag.
class Flags {
 public:
  void add(const std::string& name, std::vector<std::string> values) { given_[name] = std::move(values); }
  [[nodiscard]] std::vector<std::string> names() const;

  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] std::vector<std::string> texts(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::string required_text(const std::string& name) const;
  [[nodiscard]] std::optional<u32> whole(const std::string& name, u32 least = 0,
                                         u32 most = std::numeric_limits<u32>::max()) const;
  /// `expected` words the range, as in `a number from 0 to 1`.
  [[nodiscard]] std::optional<f64> number(const std::string& name, f64 least, f64 most,
                                          std::string_view expected) const;
  [[nodiscard]] std::optional<f64> positive(const std::string& name) const;
  /// A number of bytes, perhaps followed by `K`, `M`, `G` or `T` for powers of 1,024.
  [[nodiscard]] std::optional<u64> bytes(const std::string& name) const;
  /// The value's place among `choices`.
  [[nodiscard]] std::optional<std::size_t> choice(const std::string& name,
                                                  const std::vector<std::string_view>& choices) const;
  /// True for `yes`, false for `no`, and nothing for neither. Both are refused.
  [[nodiscard]] std::optional<bool> either(const std::string& yes, const std::string& no) const;

 private:
  std::map<std::string, std::vector<std::string>> given_;
};

/// As in `--top: expected a whole number, received "x"`.
[[noreturn]] void refuse_flag(std::string_view name, std::string_view expected, std::string_view received);

}  // namespace reprise::cli
