#include "ir/kernel_state.hpp"

#include <utility>

#include "base/handles.hpp"
#include "ir/verifier.hpp"

namespace reprise {

AnyKernel detail::make_kernel(ir::Kernel kernel, std::optional<Error> tracing_error) {
  auto state = std::make_shared<KernelState>();
  state->error = std::move(tracing_error);
  if (!state->error) {
    try {
      ir::verify(kernel);
    } catch (const Error& error) {
      state->error = error;
    }
  }
  if (state->error) {
    state->ir = {.name = std::move(kernel.name), .options = kernel.options, .parameters = std::move(kernel.parameters)};
    for (const Parameter& parameter : state->ir.parameters) {
      state->effects.parameters.push_back({.writes = parameter.kind == Parameter::Kind::buffer});
    }
  } else {
    state->ir = std::move(kernel);
    state->hash = ir::hash(state->ir);
    state->effects = ir::effects_of(state->ir);
  }
  return Handles::make<AnyKernel>(std::shared_ptr<const KernelState>(std::move(state)));
}

const std::string& AnyKernel::name() const noexcept { return state_->ir.name; }
std::span<const Parameter> AnyKernel::parameters() const noexcept { return state_->ir.parameters; }
const KernelOptions& AnyKernel::options() const noexcept { return state_->ir.options; }

}  // namespace reprise
