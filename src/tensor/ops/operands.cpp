#include "tensor/ops/operands.hpp"

#include <reprise/tensor/elementwise.hpp>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "tensor/op_table.hpp"
#include "tensor/segments/lane.hpp"

namespace reprise::lazy {
namespace {

Tensor unmade_on(std::string_view call, const Stream& stream, Lane& lane, ScalarType type, const Shape& shape) {
  return Insides::make(std::make_shared<Array>(stream, lane, type, checked_count(call, shape)), {shape});
}

}  // namespace

void refuse_operand(std::string_view call, const TensorRef& given) {
  throw detail::bad_argument(
      call, "the operand", "a tensor",
      Insides::tensor(given) == nullptr ? "a number" : "an empty handle, or one that was moved from");
}

Tensor take(std::string_view call, const TensorRef& given) {
  const Tensor& tensor = tensor_of(call, given);
  if (Tensor* expiring = Insides::expiring(given)) return std::move(*expiring);
  return tensor;
}

Stream stream_for(std::string_view call, const Stream& wanted) {
  const std::optional<Stream> recorded = detail::stream_recorded_by_this_thread();
  if (!recorded) return wanted;
  if (recorded->device() == wanted.device()) return *recorded;
  throw detail::bad_argument(call, "the device", "the one that is being recorded, " + recorded->device().info().name,
                             wanted.device().info().name);
}

Tensor unmade(std::string_view call, const Stream& wanted, ScalarType type, const Shape& shape) {
  const Stream stream = stream_for(call, wanted);
  return unmade_on(call, stream, Lane::of(stream), type, shape);
}

Tensor unmade(std::string_view call, const Tensor& first, ScalarType type, const Shape& shape) {
  const Array& array = array_of(first);
  if (detail::stream_recorded_by_this_thread()) return unmade(call, array.stream, type, shape);
  return unmade_on(call, array.stream, array.lane, type, shape);
}

bool settle_if_empty(const Tensor& result) {
  Array& array = array_of(result);
  if (array.count == 0) array.buffer = array.stream.alloc(ir::element_type(array.type), 0);
  return array.count == 0;
}

Operand result_operand(const Tensor& result, std::size_t rank) {
  Operand operand(Source::result, array_of(result).type, &array_of(result));
  operand.rank = static_cast<u8>(rank);
  return operand;
}

Operand input_operand(const Tensor& tensor, const Shape& shape) {
  const Layout& layout = layout_of(tensor);
  Operand operand(Source::input, array_of(tensor).type, &array_of(tensor));
  operand.rank = static_cast<u8>(shape.size());
  const bool is_whole = layout.form == Layout::Form::whole;
  if (is_whole && array_of(tensor).count == count_of(shape)) return operand;
  operand.form = is_whole ? Layout::Form::strided : layout.form;
  operand.offset = layout.offset;
  const std::size_t added = shape.size() - layout.shape.size();
  std::fill_n(operand.strides, added, 0);
  i64 dense_stride = 1;
  for (std::size_t axis = layout.shape.size(); axis-- > 0; dense_stride *= layout.shape[axis]) {
    operand.strides[added + axis] = layout.shape[axis] == 1 ? 0 : is_whole ? dense_stride : layout.strides[axis];
  }
  return operand;
}

Operand shaped_operand(const Tensor& tensor, Source source) {
  Operand operand = input_operand(tensor, tensor.shape());
  operand.source = source;
  operand.has_own_sizes = true;
  std::ranges::copy(tensor.shape(), operand.sizes);
  return operand;
}

Operand scalar_operand(AnyScalar scalar) {
  const ElementType type = scalar.type();
  const bool is_word = type.scalar != ScalarType::structure && type.lanes == 1 && scalar.is_known();
  Operand operand(is_word ? Source::scalar : Source::extra, type.scalar);
  operand.scalar = std::move(scalar);
  return operand;
}

Operand position_operand(const Shape& shape, std::optional<u32> axis) {
  Operand operand(Source::position, ScalarType::i64);
  operand.rank = static_cast<u8>(shape.size());
  if (!axis) return operand;
  operand.form = Layout::Form::strided;
  for (u32 each = 0; each < shape.size(); ++each) operand.strides[each] = each == *axis ? 1 : 0;
  return operand;
}

void submit(const Tensor& result, const Op& op) { array_of(result).lane.append(array_of(result).stream, op); }

void submit_write(const Tensor& target, const Op& op) {
  if (!detail::stream_recorded_by_this_thread()) return submit(target, op);
  const Stream stream = stream_for(row_of(op.code).name, array_of(target).stream);
  Lane::of(stream).append(stream, op);
}

Tensor dense(Tensor x) { return x.size() != 0 && is_dense(layout_of(x)) ? std::move(x) : copy(std::move(x)); }

Tensor view(const TensorRef& x, const Layout& layout) {
  Tensor* expiring = Insides::expiring(x);
  Tensor viewed = Insides::make(
      expiring != nullptr ? std::exchange(Insides::array(*expiring), nullptr) : Insides::array(*Insides::tensor(x)),
      layout);
  if (layout.form == Layout::Form::strided && is_dense(layout)) Insides::layout(viewed).form = Layout::Form::whole;
  return viewed;
}

}  // namespace reprise::lazy
