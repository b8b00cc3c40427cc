#include "runtime/kernel_cache.hpp"

#include "base/errors.hpp"
#include "base/handles.hpp"
#include "base/numbers.hpp"
#include "ir/fault_text.hpp"
#include "runtime/profiling/trace_file.hpp"
#include "runtime/unchecked_twin.hpp"

namespace reprise::detail {
namespace {

// Kernels that nothing refers to are kept until about this many more have been made.
constexpr std::size_t kSpareKernels = 512;

u64 hash_of_names_and_lines(const ir::Kernel& kernel) {
  u64 hash = std::hash<std::string>()(kernel.name);
  for (const std::string& file : kernel.files) hash = mix(hash, std::hash<std::string>()(file));
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    hash = mix(hash, (u64{instruction.location.file} << 32U) | instruction.location.line);
  });
  return hash;
}

// Back ends put a kernel's name and files in its code, for profilers. They escape them, but a stranger's text is better
// never shown to a compiler at all. Faults and prints get their words from the host, and so keep theirs.
template <class Generate>
auto without_text(const ir::Kernel& kernel, const Generate& generate) {
  ir::Kernel blank = kernel;
  blank.name = "foreign";
  for (std::string& file : blank.files) file = "foreign";
  for (ir::MessageFormat& format : blank.formats) format.text.clear();
  try {
    return generate(blank);
  } catch (const Error& error) {
    std::string message = error.what();
    const std::string stand_in = command_name(blank);
    if (const std::size_t at = message.find(stand_in); at != std::string::npos) {
      message.replace(at, stand_in.size(), command_name(kernel));
    }
    throw reworded(error, std::move(message));
  }
}

std::shared_ptr<Program> compile_foreign(Backend& backend, const ir::Kernel& kernel, Variant variant) {
  auto program = without_text(kernel, [&](const ir::Kernel& blank) { return backend.compile(blank, variant); });
  if (!program->name_in_trace.empty()) program->name_in_trace = json_string(kernel.name);
  return program;
}

}  // namespace

std::string command_name(const ir::Kernel& kernel) { return "kernel \"" + kernel.name + "\""; }

DeviceKernel::DeviceKernel(Backend& backend, const KernelState& traced, const ir::LoweringOptions& lowering)
    : Work(command_name(traced.ir)),
      backend_(backend),
      lowered_(ir::lower(traced.ir, lowering)),
      is_foreign_(traced.is_foreign) {
  if (backend.forwarder() != nullptr) {
    programs_.fill(backend.compile(traced.ir, {}));
  } else if (traced.has_forced_bounds) {
    unchecked_twin_ = std::make_shared<UncheckedTwin>(backend, traced, lowering);
  }
}

const std::shared_ptr<Program>& DeviceKernel::program(Variant variant) {
  const std::size_t index = 2 * static_cast<std::size_t>(variant.use) + (variant.disjoint ? 1 : 0);
  if (is_compiled_[index]) return programs_[index];
  const std::lock_guard lock(mutex_);
  if (!programs_[index]) {
    const ir::Kernel& kernel = lowered_.kernel;
    programs_[index] = is_foreign_ ? compile_foreign(backend_, kernel, variant) : backend_.compile(kernel, variant);
  }
  is_compiled_[index] = true;
  return programs_[index];
}

std::string DeviceKernel::source() const {
  if (!is_foreign_) return backend_.source(lowered_.kernel);
  return without_text(lowered_.kernel, [&](const ir::Kernel& blank) { return backend_.source(blank); });
}

Error DeviceKernel::explain(const FaultReport& report) const {
  return {ErrorCode::kernel_fault, ir::describe_fault(lowered_, report.words)};
}

KernelCache::KernelCache(Backend& backend, const DeviceOptions& options)
    : backend_(backend), lowering_(backend.lowering()) {
  lowering_.checks = {options.checked, options.on_overflow == OnOverflow::warn, options.find_nan};
}

std::shared_ptr<DeviceKernel> KernelCache::find(const AnyKernel& kernel) {
  const std::shared_ptr<const KernelState>& state = Handles::state(kernel);
  std::unique_lock lock(mutex_);
  if (const auto found = by_handle_.find(state.get()); found != by_handle_.end() && !found->second.state.expired()) {
    return found->second.kernel;
  }
  if (!state->ir.declared_error.empty()) {
    throw Error(ErrorCode::compile_failed, command_name(state->ir) + " cannot compile: " + state->ir.declared_error);
  }
  if (by_handle_.size() >= next_sweep_) sweep();
  const Identity identity{state->hash, hash_of_names_and_lines(state->ir)};
  auto twin = by_identity_.find(identity);
  if (twin == by_identity_.end()) {
    lock.unlock();
    auto lowered = std::make_shared<DeviceKernel>(backend_, *state, lowering_);
    lock.lock();
    twin = by_identity_.try_emplace(identity, std::move(lowered)).first;
  }
  by_handle_[state.get()] = {state, twin->second};
  return twin->second;
}

void KernelCache::sweep() {
  // In this order, a kernel outlasts its last handle by one sweep.
  std::erase_if(by_identity_, [](const auto& entry) { return entry.second.use_count() == 1; });
  std::erase_if(by_handle_, [](const auto& entry) { return entry.second.state.expired(); });
  next_sweep_ = 2 * by_handle_.size() + kSpareKernels;
}

}  // namespace reprise::detail
