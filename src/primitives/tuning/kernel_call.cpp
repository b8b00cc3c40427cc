#include "primitives/tuning/kernel_call.hpp"

#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/errors.hpp"

namespace reprise::primitives {
namespace {

/// Keeps the kernels that were used lately, in two generations: one that goes unused for a whole generation is dropped.
class TracedKernels {
 public:
  /// Never destroyed, since kernels may be launched while the process exits.
  static TracedKernels& of_process() {
    static TracedKernels* const kernels = std::make_unique<TracedKernels>().release();
    return *kernels;
  }

  std::optional<AnyKernel> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    if (const auto found = young_.find(key); found != young_.end()) return found->second;
    auto old = old_.extract(key);
    if (!old) return std::nullopt;
    insert(key, old.mapped());
    return old.mapped();
  }

  void keep(const std::string& key, const AnyKernel& kernel) {
    const std::lock_guard lock(mutex_);
    insert(key, kernel);
  }

 private:
  static constexpr std::size_t kGenerationSize = 128;

  void insert(const std::string& key, const AnyKernel& kernel) {
    if (young_.size() == kGenerationSize) old_ = std::exchange(young_, {});
    young_.try_emplace(key, kernel);
  }

  std::mutex mutex_;
  std::unordered_map<std::string, AnyKernel> young_;
  std::unordered_map<std::string, AnyKernel> old_;
};

}  // namespace

void check_size(std::string_view call, std::string_view name, const Size& size) {
  if (!size.value.is_known() || (size.typical >= 0 && size.typical <= kMostElementsOnAxis)) return;
  throw detail::bad_argument(call, std::string(name), "0 to " + std::to_string(kMostElementsOnAxis),
                             std::to_string(size.typical));
}

lang::AnyVal NumberParameter::operator()() const {
  return position ? lang::scalar_parameter(*position) : lang::AnyVal(1);
}

u32 KernelCall::add(const Argument& argument, Parameter parameter) {
  specialise(parameter.kind, parameter.type.scalar, parameter.type.lanes, parameter.type.alignment_bytes,
             parameter.type.size_bytes);
  parameters_.push_back(parameter);
  arguments_.push_back(argument);
  return next_position() - 1;
}

u32 KernelCall::add(const Argument& argument) {
  if (!argument.is_buffer()) return add(argument, {Parameter::Kind::scalar, argument.scalar().type()});
  const AnyBuffer& buffer = argument.buffer();
  return add(argument,
             {buffer.is_read_only() ? Parameter::Kind::const_buffer : Parameter::Kind::buffer, buffer.type()});
}

u32 KernelCall::add_input(const AnyBuffer& buffer) {
  return add(buffer, {Parameter::Kind::const_buffer, buffer.type()});
}

NumberParameter KernelCall::add_size(const Scalar<i64>& size) { return {add(Scalar<u32>(Scalar<i32>(size)))}; }

NumberParameter KernelCall::add_offset(const Scalar<i64>& offset) { return {add(offset)}; }

NumberParameter KernelCall::add_stride(const Size& stride) {
  specialise(stride.is(1));
  return stride.is(1) ? NumberParameter{} : add_offset(stride.value);
}

// Seven bits a byte, so that no two lists of numbers give one key.
void KernelCall::note(u64 number) {
  for (; number >= 0x80; number >>= 7U) key_ += static_cast<char>(number | 0x80U);
  key_ += static_cast<char>(number);
}

void KernelCall::specialise_on_text(std::string_view text) {
  note(text.size());
  key_ += text;
}

void KernelCall::launch(const Stream& stream, const Grid& grid, u32 group_size, detail::FunctionRef<void()> body) {
  note(group_size);
  std::optional<AnyKernel> kernel = TracedKernels::of_process().find(key_);
  if (!kernel) {
    kernel = detail::trace::kernel(name_, parameters_, {.group_size = {group_size}, .bounds = Bounds::off}, body,
                                   detail::Line::here());
    TracedKernels::of_process().keep(key_, *kernel);
  }
  stream.launch(*kernel, grid, arguments_);
}

}  // namespace reprise::primitives
