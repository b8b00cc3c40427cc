#include "primitives/call_checks.hpp"

#include <array>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "primitives/overlap.hpp"
#include "runtime/symbolic_scalar.hpp"

namespace reprise::primitives {
namespace {

using detail::Requirement;

constexpr std::array<std::string_view, 7> kCombineNames{"add",     "multiply", "min",    "max",
                                                        "bit_and", "bit_or",   "bit_xor"};

std::string in_quotes(const char* name) { return std::string("`") + name + "`"; }

}  // namespace

lang::AnyVal counted(const lang::AnyVal& size, const lang::AnySpan& count) {
  const lang::AnyVal is_given = count.size() != 0;
  return select(is_given, min(size, count.load_if(is_given, 0).to(size.type())), size);
}

void CallChecks::refuse(const char* name, std::string expected, std::string received) const {
  throw detail::bad_argument(call_, in_quotes(name), std::move(expected), std::move(received));
}

void CallChecks::present(const char* name, const AnyBuffer& buffer) const {
  if (!buffer) refuse(name, "a buffer", "none");
}

void CallChecks::holds(const char* name, const AnyBuffer& buffer, bool (*accepts)(ScalarType),
                       const char* expected) const {
  present(name, buffer);
  const ElementType type = buffer.type();
  if (type.lanes != 1 || type.scalar == ScalarType::structure || !accepts(type.scalar)) {
    refuse(name, expected, to_string(type));
  }
}

void CallChecks::numbers(const char* name, const AnyBuffer& buffer, Combine combine) const {
  holds(name, buffer, [](ScalarType type) { return type != ScalarType::boolean; }, "integers or floats");
  if (combine <= (ir::is_float(buffer.type().scalar) ? Combine::max : Combine::bit_xor)) return;
  const auto index = static_cast<std::size_t>(combine);
  refuse("combine", "an operation on " + to_string(buffer.type()),
         index < kCombineNames.size() ? std::string(kCombineNames[index]) : std::to_string(index));
}

AnyBuffer CallChecks::sized(const char* name, const AnyBuffer& buffer, const Scalar<u64>& size) const {
  present(name, buffer);
  if (size.is_known() && buffer.extent().is_known()) {
    if (buffer.size() == size.value()) return buffer;
    refuse(name, std::to_string(size.value()) + (size.value() == 1 ? " element long" : " elements long"),
           std::to_string(buffer.size()));
  }
  return buffer.slice(0, detail::require(buffer.extent(), Requirement::Relation::exactly, size, [&] {
                        return Requirement{.call = std::string(call_), .argument = "the size of " + in_quotes(name)};
                      }));
}

AnyBuffer CallChecks::output(const char* name, const AnyBuffer& buffer, ElementType type,
                             const Scalar<u64>& size) const {
  present(name, buffer);
  if (buffer.type() != type) refuse(name, to_string(type), to_string(buffer.type()));
  if (buffer.is_read_only()) refuse(name, "writable", "a read-only buffer");
  return sized(name, buffer, size);
}

void CallChecks::apart(const Named& output, std::initializer_list<Named> others) const {
  for (const Named& other : others) {
    if (overlap_of(output.buffer, other.buffer) == Overlap::unseen) continue;
    refuse(output.name, "apart from " + in_quotes(other.name), "a buffer that overlaps it");
  }
}

void CallChecks::in_place_or_apart(const Named& output, std::initializer_list<Named> inputs) const {
  for (const Named& input : inputs) {
    if (overlap_of(output.buffer, input.buffer) != Overlap::shifted) continue;
    refuse(output.name, "the same bytes as " + in_quotes(input.name) + ", or apart from it",
           "a buffer that overlaps it");
  }
}

AnyBuffer CallChecks::count(const Stream& stream, const AnyBuffer& count) const {
  if (!count) return stream.alloc<u32>(0);
  if (count.extent().is_known() && count.size() == 0) refuse("count", "a buffer with an element", "an empty one");
  return count.slice(0, 1);
}

Extent CallChecks::extent(const Stream& stream, const char* name, const AnyBuffer& buffer, const AnyBuffer& count,
                          const std::optional<Count>& row_length) const {
  present(name, buffer);
  const Scalar<u64> size = detail::require(buffer.extent(), Requirement::Relation::at_most, kMostElements, [&] {
    return Requirement{
        .call = std::string(call_), .argument = "the size of " + in_quotes(name), .code = ErrorCode::too_large};
  });
  if (!row_length) return {size, u64{1}, size, false, this->count(stream, count)};
  if (count) refuse("count", "absent where there is a `row_length`", "a buffer");
  if (ir::is_signed(row_length->type().scalar) && row_length->is_known() && row_length->value<i64>() < 0) {
    refuse("row_length", "at least 0", std::to_string(row_length->value<i64>()));
  }
  const Scalar<u64> asked(*row_length);
  if (size.is_known() && asked.is_known() && (asked.value() == 0 ? size.value() : size.value() % asked.value()) != 0) {
    refuse("row_length", "a divisor of " + std::to_string(size.value()) + ", the size of " + in_quotes(name),
           std::to_string(asked.value()));
  }
  // Only an empty buffer has rows that are empty, or longer than itself.
  const Scalar<u64> length = max(min(asked, size), 1);
  const Scalar<u64> whole = detail::require(size, Requirement::Relation::exactly, size / max(asked, 1) * asked, [&] {
    return Requirement{.call = std::string(call_),
                       .argument = "the size of " + in_quotes(name),
                       .reason = "a multiple of `row_length`"};
  });
  if (whole.is_known() && length.is_known() && whole.value() == length.value()) {
    return {size, u64{1}, size, false, this->count(stream, {})};
  }
  return {whole, whole / length, length, true, this->count(stream, {})};
}

}  // namespace reprise::primitives
