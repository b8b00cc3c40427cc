#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include <array>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "ir/types.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/segments/lane.hpp"

namespace reprise {
namespace lazy {
namespace {

/// For a dense tensor.
AnyBuffer elements_of(const Tensor& x, bool exposes) {
  const AnyBuffer whole = array_of(x).lane.buffer_of(array_of(x), exposes);
  return layout_of(x).form == Layout::Form::sliced ? whole.slice(layout_of(x).offset, x.size()) : whole;
}

}  // namespace
}  // namespace lazy

using detail::bad_argument;

i64 Tensor::shape(i64 axis) const { return layout_.shape[lazy::checked_axis("shape", axis, rank())]; }
std::size_t Tensor::size() const noexcept { return has_value() ? lazy::count_of(layout_.shape) : 0; }
ScalarType Tensor::type() const { return lazy::array_of(lazy::tensor_of("type", *this)).type; }
Stream Tensor::stream() const { return lazy::array_of(lazy::tensor_of("stream", *this)).stream; }

AnyBuffer Tensor::buffer() const { return lazy::elements_of(lazy::dense(lazy::tensor_of("buffer", *this)), true); }

void Tensor::require_type(const char* call, ElementType wanted) const {
  const ScalarType own = lazy::tensor_of(call, *this).type();
  if (own == wanted.scalar) return;
  throw bad_argument(call, "T", fmt::format("the tensor's type, {}; cast it for another", ir::name_of(own)),
                     to_string(wanted));
}

void Tensor::read_bytes(std::span<std::byte> bytes) const {
  const std::size_t size_bytes = size() * ir::size_bytes(lazy::tensor_of("read_bytes", *this).type());
  if (bytes.size() != size_bytes) {
    throw bad_argument("read_bytes", "bytes", fmt::format("{} long", size_bytes), std::to_string(bytes.size()));
  }
  const Tensor ordered = lazy::dense(*this);
  try {
    ordered.stream().read_bytes(lazy::elements_of(ordered, false), bytes);
  } catch (const Error&) {
    if (!detail::is_forked()) lazy::array_of(ordered).lane.note_failed_read();
    throw;
  }
}

AnyScalar Tensor::item_as(ElementType wanted) const {
  const ElementType own = ir::element_type(lazy::tensor_of("item", *this).type());
  if (size() != 1) throw bad_argument("item", "the tensor", "one of a single element", to_string(shape()));
  std::array<std::byte, sizeof(u64)> bytes{};
  read_bytes(std::span(bytes).first(own.size_bytes));
  try {
    return AnyScalar(own, bytes.data()).to(wanted);
  } catch (const Error& error) {
    throw bad_argument("item", "the element", error.expected(), error.received());
  }
}

}  // namespace reprise
