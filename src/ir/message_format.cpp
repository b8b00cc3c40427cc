#include "ir/message_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

namespace reprise::ir {
namespace {

// The least f64 has 1,074 decimals.
constexpr u32 kMaxWidth = 2000;
constexpr std::string_view kDigits = "0123456789";

/// The number that `digits` spell, or the greatest if they spell none.
u32 number_in(std::string_view digits) {
  u32 number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() && end == digits.data() + digits.size() ? number : ~0U;
}

void limit_widths(std::string_view options) {
  for (auto start = options.find_first_of(kDigits); start != std::string_view::npos;) {
    const std::size_t end = options.find_first_not_of(kDigits, start);
    if (number_in(options.substr(start, end - start)) > kMaxWidth) {
      throw std::invalid_argument(fmt::format("expected a width or a precision of at most {}", kMaxWidth));
    }
    start = options.find_first_of(kDigits, end);
  }
}

std::string format_lane(const std::string& field, ScalarType type, u64 bits) {
  const auto as = [&](auto value) { return fmt::format(fmt::runtime(field), value); };
  if (type == ScalarType::boolean) return as(bits != 0);
  if (is_signed(type)) return as(sign_extend(bits, type));
  if (is_unsigned(type)) return as(bits);
  const f64 value = float_value(bits, type);
  return type == ScalarType::f64 ? as(value) : as(static_cast<f32>(value));
}

/// Throws `invalid_argument` for a mistake in the format, whatever the values are.
class Formatter {
 public:
  Formatter(const MessageFormat& format, std::span<const u64> values)
      : format_(format), values_(values), is_used_(format.arguments.size()) {}

  std::string run(std::size_t most_bytes) && {
    for (std::string_view rest = format_.text; !rest.empty();) {
      if (rest.starts_with("{{") || rest.starts_with("}}")) {
        text_ += rest.front();
        rest.remove_prefix(2);
      } else if (rest.front() == '{' || rest.front() == '}') {
        const std::size_t end = rest.find_first_of("{}", 1);
        if (rest.front() != '{' || end == std::string_view::npos || rest[end] != '}') {
          throw std::invalid_argument("a brace is unmatched or nested; write {{ or }} to print one");
        }
        add_field(rest.substr(1, end - 1));
        rest.remove_prefix(end + 1);
      } else {
        text_ += rest.front();
        rest.remove_prefix(1);
      }
      if (text_.size() > most_bytes) throw std::length_error("too long");
    }
    if (const auto unused = std::find(is_used_.begin(), is_used_.end(), false); unused != is_used_.end()) {
      throw std::invalid_argument(fmt::format("it has no field for value {}", unused - is_used_.begin()));
    }
    return std::move(text_);
  }

 private:
  std::size_t argument_named(std::string_view position) {
    has_positions_ = has_positions_ || !position.empty();
    const std::size_t argument = position.empty() ? next_argument_++ : number_in(position);
    if (has_positions_ && next_argument_ > 0) throw std::invalid_argument("it mixes {} with fields such as {0}");
    if (argument >= is_used_.size()) {
      throw std::invalid_argument(fmt::format("field {{{}}} has no value, of the {} given", position, is_used_.size()));
    }
    is_used_[argument] = true;
    return argument;
  }

  void add_field(std::string_view field) {
    const std::size_t colon = std::min(field.find(':'), field.size());
    const std::size_t argument = argument_named(field.substr(0, colon));
    limit_widths(field.substr(colon));
    const std::string each_lane = fmt::format("{{{}}}", field.substr(colon));
    std::size_t first = 0;
    for (std::size_t before = 0; before < argument; ++before) first += format_.arguments[before].lanes;

    const ElementType type = format_.arguments[argument];
    try {
      for (u32 lane = 0; lane < type.lanes; ++lane) {
        if (type.lanes > 1) text_ += lane == 0 ? "(" : ", ";
        text_ += format_lane(each_lane, type.scalar, values_[first + lane]);
      }
    } catch (const fmt::format_error& error) {
      throw std::invalid_argument(
          fmt::format("field {{{}}} cannot show a value of type {} ({})", field, to_string(type), error.what()));
    }
    if (type.lanes > 1) text_ += ')';
  }

  const MessageFormat& format_;
  std::span<const u64> values_;
  std::vector<bool> is_used_;
  std::size_t next_argument_ = 0;
  bool has_positions_ = false;
  std::string text_;
};

}  // namespace

u32 value_count(const MessageFormat& format) {
  u32 count = 0;
  for (const ElementType& type : format.arguments) count += type.lanes;
  return count;
}

std::string mistake_in(const MessageFormat& format) {
  if (format.arguments.size() > kMaxMessageValues || value_count(format) > kMaxMessageValues) {
    return fmt::format("expected at most {} numbers in one message, received {}", kMaxMessageValues,
                       value_count(format));
  }
  try {
    Formatter(format, std::array<u64, kMaxMessageValues>{}).run(kMaxMessageBytes);
  } catch (const std::length_error&) {
    return fmt::format("expected a message of at most {} bytes, received a format for a longer one", kMaxMessageBytes);
  } catch (const std::invalid_argument& mistake) {
    return fmt::format("the format \"{}\" is wrong: {}", format.text, mistake.what());
  }
  return {};
}

ValueId message_bits(Builder& builder, ValueId value) {
  const ScalarType type = builder.type_of(value);
  if (type != ScalarType::boolean) value = builder.bitcast(unsigned_of_size(size_bytes(type)), value);
  return size_bytes(type) == sizeof(u64) ? value : builder.cast(ScalarType::u32, value);
}

std::string format_message(const MessageFormat& format, std::span<const u64> values) {
  return Formatter(format, values).run(std::string::npos);
}

}  // namespace reprise::ir
