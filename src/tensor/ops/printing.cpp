#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include <algorithm>
#include <cstring>
#include <ostream>

#include "ir/types.hpp"

namespace reprise {
namespace {

// NumPy's own: past this many elements, a long axis shows only a few at each end.
constexpr std::size_t kMostShownWhole = 1000;
constexpr i64 kShownAtEachEnd = 3;

std::string text_of(u64 bits, ScalarType type) {
  if (type == ScalarType::boolean) return bits != 0 ? "true" : "false";
  if (ir::is_signed(type)) return std::to_string(ir::sign_extend(bits, type));
  if (ir::is_unsigned(type)) return std::to_string(bits);
  const f64 value = ir::float_value(bits, type);
  return type == ScalarType::f64 ? fmt::format("{}", value) : fmt::format("{:.{}g}", value, ir::is_half(type) ? 4 : 7);
}

class Printer {
 public:
  explicit Printer(const Tensor& tensor) : whole_(tensor.shape()) {
    // Only what is shown leaves the device.
    Tensor shown = tensor;
    for (i64 axis = 0; tensor.size() > kMostShownWhole && axis < std::ssize(whole_); ++axis) {
      if (shown.shape(axis) <= 2 * kShownAtEachEnd) continue;
      shown = concat({shown.slice(axis, {0, kShownAtEachEnd}), shown.slice(axis, {-kShownAtEachEnd})}, axis);
    }
    shown_ = shown.shape();
    const u32 element_bytes = ir::size_bytes(shown.type());
    std::vector<std::byte> bytes(shown.size() * element_bytes);
    shown.read_bytes(bytes);
    for (std::size_t at = 0; at < bytes.size(); at += element_bytes) {
      u64 bits = 0;
      std::memcpy(&bits, &bytes[at], element_bytes);
      width_ = std::max(width_, elements_.emplace_back(text_of(bits, shown.type())).size());
    }
  }

  std::string print(std::size_t axis = 0) {
    if (axis == shown_.size()) return fmt::format("{:>{}}", elements_[next_++], width_);
    const std::size_t inner_axes = shown_.size() - axis - 1;
    const std::string gap = inner_axes == 0 ? " " : std::string(inner_axes, '\n') + std::string(axis + 1, ' ');
    std::string text = "[";
    for (i64 at = 0; at < shown_[axis]; ++at) {
      if (at > 0) text += gap;
      if (at == kShownAtEachEnd && shown_[axis] != whole_[axis]) text += "..." + gap;
      text += print(axis + 1);
    }
    return text + "]";
  }

 private:
  Shape whole_;
  Shape shown_;
  std::vector<std::string> elements_;
  std::size_t width_ = 1;
  std::size_t next_ = 0;
};

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.has_value()) return "no tensor";
  return tensor.size() == 0 ? "[]" : Printer(tensor).print();
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) { return out << to_string(tensor); }

}  // namespace reprise
