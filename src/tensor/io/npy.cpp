// NumPy's format, versions 1 to 3: a signature, a Python dictionary as text, and the elements.

#include <fmt/format.h>
#include <reprise/tensor/files.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/errors.hpp"
#include "tensor/io/stored_tensor.hpp"

namespace reprise::lazy {
namespace {

constexpr std::string_view kSignature = "\x93NUMPY";
constexpr u64 kMostHeaderBytes = 65'535;
constexpr std::size_t kAlignmentBytes = 64;

struct TypeCode {
  std::string_view code;
  ScalarType type;
};

constexpr std::array kTypeCodes{
    TypeCode{"b1", ScalarType::boolean}, TypeCode{"i1", ScalarType::i8},  TypeCode{"i2", ScalarType::i16},
    TypeCode{"i4", ScalarType::i32},     TypeCode{"i8", ScalarType::i64}, TypeCode{"u1", ScalarType::u8},
    TypeCode{"u2", ScalarType::u16},     TypeCode{"u4", ScalarType::u32}, TypeCode{"u8", ScalarType::u64},
    TypeCode{"f2", ScalarType::f16},     TypeCode{"f4", ScalarType::f32}, TypeCode{"f8", ScalarType::f64}};

struct Header {
  std::optional<std::string_view> type;
  std::optional<bool> is_fortran_order;
  std::optional<std::vector<u64>> sizes;
};

/// Reads as much of Python's literals as the writers of this format use.
class HeaderParser {
 public:
  HeaderParser(const TensorReader& file, std::string_view text) : file_(file), rest_(text) {}

  Header parse() {
    Header header;
    expect("{");
    items_until("}", [&] { entry(header); });
    skip_space();
    if (!rest_.empty()) fail("its end");
    if (!header.type || !header.is_fortran_order || !header.sizes) {
      file_.fail("expected 'descr', 'fortran_order' and 'shape' in the header");
    }
    return header;
  }

 private:
  void entry(Header& header) {
    const std::string_view key = string();
    expect(":");
    if (key == "descr") {
      if (accept("[")) file_.fail("expected numbers or bool, found records with fields", ErrorCode::unsupported);
      header.type = string();
    } else if (key == "fortran_order") {
      header.is_fortran_order = accept("True");
      if (!*header.is_fortran_order && !accept("False")) fail("True or False");
    } else if (key == "shape") {
      expect("(");
      header.sizes.emplace();
      items_until(")", [&] { header.sizes->push_back(size()); });
    } else {
      file_.fail(fmt::format("expected 'descr', 'fortran_order' or 'shape' in the header, found {}", in_quotes(key)));
    }
  }

  void items_until(std::string_view end, detail::FunctionRef<void()> item) {
    while (!accept(end)) {
      item();
      if (!accept(",")) return expect(end);
    }
  }

  std::string_view string() {
    skip_space();
    const bool is_quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = is_quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  u64 size() {
    skip_space();
    u64 value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) fail("a size");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    // Python 2 marked its long integers.
    accept("L");
    return value;
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }
  bool accept(std::string_view token) {
    skip_space();
    const bool is_next = rest_.starts_with(token);
    if (is_next) rest_.remove_prefix(token.size());
    return is_next;
  }
  void expect(std::string_view token) {
    if (!accept(token)) fail(in_quotes(token));
  }
  [[noreturn]] void fail(std::string_view expected) const {
    file_.fail(fmt::format("expected {} in the header, found {}", expected, in_quotes(rest_.substr(0, 20))));
  }

  const TensorReader& file_;
  std::string_view rest_;
};

std::string read_header(TensorReader& file) {
  const std::string start = file.text(kSignature.size() + 2, "signature");
  if (!start.starts_with(kSignature)) {
    file.refuse_other_format(start, "an .npy file");
    file.fail("expected an .npy file, found one that starts with " + in_quotes(start));
  }
  const auto version = static_cast<u8>(start[kSignature.size()]);
  if (version < 1 || version > 3) {
    file.fail(fmt::format("expected version 1, 2 or 3 of the .npy format, found {}", version), ErrorCode::unsupported);
  }
  const u64 size_bytes = file.integer(version == 1 ? 2 : 4, "the header's length");
  if (size_bytes > kMostHeaderBytes) {
    file.fail(fmt::format("expected a header of at most {} bytes, found one of {}", kMostHeaderBytes, size_bytes));
  }
  return file.text(size_bytes, "header");
}

}  // namespace
}  // namespace reprise::lazy

namespace reprise {

Tensor load_npy(const Stream& stream, const std::string& path) {
  using namespace lazy;
  TensorReader file(path);
  const std::string text = read_header(file);
  Header header = HeaderParser(file, text).parse();
  const std::string_view code = header.type->substr(header.type->find_first_of("<>|=") == 0 ? 1 : 0);
  const auto* known = std::ranges::find(kTypeCodes, code, &TypeCode::code);
  if (known == kTypeCodes.end()) {
    file.fail("expected bool, integers or floats of up to 64 bits, found the type " + in_quotes(*header.type),
              ErrorCode::unsupported);
  }
  if (*header.is_fortran_order) std::ranges::reverse(*header.sizes);
  StoredTensor stored = file.describe(known->type, *header.sizes, "the array");
  stored.is_big_endian = header.type->starts_with('>');
  file.require_rest(stored.size_bytes);
  const Tensor elements = file.tensor(stream, stored);
  return *header.is_fortran_order ? elements.transpose() : elements;
}

void save_npy(const std::string& path, const Tensor& tensor) {
  using namespace lazy;
  if (!tensor.has_value()) throw detail::bad_argument("save_npy", "`tensor`", "a tensor", "none");
  const auto* known = std::ranges::find(kTypeCodes, tensor.type(), &TypeCode::type);
  if (known == kTypeCodes.end()) {
    throw detail::bad_argument("save_npy", "`tensor`", "of a type that NumPy has",
                               "bf16; cast it to f32, or save safetensors", ErrorCode::unsupported);
  }
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   known->code.ends_with('1') ? '|' : '<', known->code, fmt::join(tensor.shape(), ", "),
                                   tensor.rank() == 1 ? "," : "");
  constexpr u32 kVersionBytes = 2;
  constexpr u32 kLengthBytes = 2;
  const std::size_t used_bytes = kSignature.size() + kVersionBytes + kLengthBytes + header.size() + 1;
  header.append((kAlignmentBytes - used_bytes % kAlignmentBytes) % kAlignmentBytes, ' ') += '\n';

  detail::AtomicFile file(path);
  file.write(std::as_bytes(std::span(kSignature)));
  write_integer(file, 1, kVersionBytes);
  write_integer(file, header.size(), kLengthBytes);
  file.write(std::as_bytes(std::span(header)));
  write_elements(file, tensor);
  file.commit();
}

}  // namespace reprise
