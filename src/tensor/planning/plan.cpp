#include "tensor/planning/plan.hpp"

#include <reprise/record.hpp>

#include <algorithm>

#include "ir/types.hpp"
#include "tensor/planning/describe.hpp"
#include "tensor/planning/dot_step.hpp"
#include "tensor/planning/dots.hpp"
#include "tensor/planning/library_steps.hpp"
#include "tensor/planning/memory_use.hpp"
#include "tensor/planning/prepare.hpp"
#include "tensor/planning/product_step.hpp"

namespace reprise::lazy {
namespace {

Step step_for(const StepContext& context, Task task) {
  if (task.vector) return dot_step(context, std::move(task));
  if (task.library == nullptr) return kernel_step(context, std::move(*task.body));
  if (task.library->kind() == OpKind::product) return product_step(context, std::move(task));
  return library_step(context, *task.library);
}

}  // namespace

Plan::Plan(const Device& device, const RelativeForm& form, std::span<const std::shared_ptr<const Plan>> kin,
           KernelStore& kernels) {
  std::vector<const Symbols*> earlier;
  earlier.reserve(kin.size());
  for (const std::shared_ptr<const Plan>& plan : kin) earlier.push_back(&plan->symbols_);
  symbols_.begin(form.words, earlier);
  Graph graph = decode(form, symbols_, tape_);
  prepare(graph);
  // A CPU's products are shaped for its vector registers, and it starts a kernel in next to no time.
  const Fusing fusing = device.info().kind == DeviceKind::cpu ? Fusing::without_dots : Fusing::all;
  std::deque<Task> tasks = fuse(graph, form.may_fuse ? fusing : Fusing::none);
  merge_dot_tasks(graph, tasks);
  const MemoryUse memory(graph, tasks, form.may_fuse);
  const StepContext context{device, graph, form, memory.homes, kernels, compiles_};
  is_spanned_.resize(form.op_count);
  for (const Task& task : tasks) {
    const auto [first, last] = ops_of(graph, task);
    std::fill_n(is_spanned_.begin() + first + 1, last - first, true);
  }
  for (Task& task : tasks) stages_.push_back({.step = step_for(context, std::move(task))});

  slot_count_ = graph.arrays.size();
  std::vector<std::optional<u32>> results(slot_count_);
  for (u32 slot = 0; slot < slot_count_; ++slot) {
    if (!graph.arrays[slot].is_input) results[memory.homes[slot]] = slot;
  }
  for (u32 slot = 0; slot < slot_count_; ++slot) {
    const ArrayInfo& array = graph.arrays[slot];
    const std::optional<MemoryUse::Life>& life = memory.lives[slot];
    is_stored_.push_back(life.has_value());
    // A result that only a later segment writes needs its memory all the same.
    const bool is_output = !array.is_input && array.flags.is_visible;
    if ((!life && !is_output) || memory.homes[slot] != slot) continue;
    if (array.is_input || is_output) {
      buffers_.push_back({slot, results[slot]});
      parameters_.push_back({is_output || life->is_written ? Parameter::Kind::buffer : Parameter::Kind::const_buffer,
                             ir::element_type(array.type)});
    } else {
      stages_[life->first].allocated.push_back({slot, array.type, array.count});
      stages_[life->last].released.push_back(slot);
    }
  }
  for (const Symbols::Symbol& symbol : symbols_.list()) {
    parameters_.push_back({Parameter::Kind::scalar, ir::element_type(symbol.type)});
  }
  for (const AnyScalar& extra : form.extras) parameters_.push_back({Parameter::Kind::scalar, extra.type()});
  symbols_.seal();
  tape_.seal();
}

void Plan::append_scalars(const RelativeForm& form, std::vector<Argument>& arguments) const {
  for (const auto& [word, type] : symbols_.list()) {
    arguments.emplace_back(AnyScalar(ir::element_type(type), &form.words[word]));
  }
  for (const AnyScalar& extra : form.extras) arguments.emplace_back(extra);
}

void Plan::issue(const Stream& stream, std::span<const Argument> arguments) const {
  std::vector<AnyScalar> scalars;
  for (const Argument& argument : arguments.subspan(buffers_.size())) scalars.push_back(argument.scalar());
  Issuer issuer(stream, tape_, std::move(scalars), slot_count_);
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    const auto& [slot, result] = buffers_[index];
    issuer.buffers[result.value_or(slot)] = issuer.buffers[slot] = arguments[index].buffer();
  }
  for (const Stage& stage : stages_) {
    for (const auto& [slot, type, count] : stage.allocated) {
      issuer.buffers[slot] = stream.alloc(ir::element_type(type), issuer.size(count));
    }
    stage.step(issuer);
    for (const u32 slot : stage.released) issuer.buffers[slot] = {};
  }
}

const AnyRecording& Plan::recording(const Device& device) const {
  const std::lock_guard lock(mutex_);
  if (!recording_) {
    recording_ = record(device, parameters_,
                        [&](Stream& stream, std::span<const Argument> arguments) { issue(stream, arguments); });
  }
  return *recording_;
}

}  // namespace reprise::lazy
