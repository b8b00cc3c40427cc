#include "runtime/builtin_kernels.hpp"

#include "ir/builder.hpp"
#include "ir/kernel_state.hpp"
#include "runtime/recording/loop_control.hpp"

namespace reprise::detail {
namespace {

// Both kernels move an element as unsigned words, so they need no feature for its type and keep its exact bits.
ir::Kernel transfer_kernel(ElementType type, bool fills) {
  using Kind = Parameter::Kind;
  ir::Kernel kernel{.name = fills ? "fill" : "copy", .options = {.bounds = Bounds::off}};
  if (fills) {
    kernel.parameters = {{Kind::buffer, type}, {Kind::scalar, type}};
    kernel.memories = {{.element = type, .parameter = 0}};
  } else {
    kernel.parameters = {{Kind::const_buffer, type}, {Kind::buffer, type}};
    kernel.memories = {{.element = type, .parameter = 1}, {.element = type, .parameter = 0}};
  }
  ir::Builder builder(kernel, kernel.body);
  const u32 word_bytes = std::min<u32>(type.alignment_bytes, sizeof(u64));
  const ScalarType word = ir::unsigned_of_size(word_bytes);
  const ir::ValueId index = builder.emit(ir::Op::global_id, ScalarType::u64, {});
  for (u32 offset = 0; offset < type.size_bytes; offset += word_bytes) {
    ir::Instruction source{.op = fills ? ir::Op::argument : ir::Op::load, .type = word, .target = 1};
    source.offset_bytes = offset;
    if (!fills) source.operands = {index};
    const ir::ValueId value = builder.define(std::move(source));
    builder.statement({.op = ir::Op::store, .type = word, .offset_bytes = offset, .operands = {index, value}});
  }
  return kernel;
}

}  // namespace

template <class Make>
AnyKernel BuiltinKernels::find(const Key& key, const Make& make) {
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  return kernels_.emplace(key, make_kernel(make())).first->second;
}

AnyKernel BuiltinKernels::transfer(Kind kind, ElementType type) {
  const u64 shape = static_cast<u64>(type.scalar) | (u64{type.lanes} << 8U) | (u64{type.alignment_bytes} << 16U);
  return find({kind, shape, type.size_bytes}, [&] { return transfer_kernel(type, kind == Kind::fill); });
}

AnyKernel BuiltinKernels::fill(ElementType type) { return transfer(Kind::fill, type); }
AnyKernel BuiltinKernels::copy(ElementType type) { return transfer(Kind::copy, type); }

AnyKernel BuiltinKernels::loop_control(u32 pairs, u32 addresses) {
  return find({Kind::loop_control, pairs, addresses}, [&] { return loop_control_kernel(pairs, addresses); });
}

}  // namespace reprise::detail
