#include "backends/host/host_backend.hpp"

#include "backends/host/host_executable.hpp"
#include "runtime/memory/mapped_memory.hpp"

namespace reprise::host {

std::unique_ptr<detail::Memory> HostBackend::allocate(detail::MemoryKind kind, u64 size_bytes) {
  return detail::map_memory(kind, size_bytes);
}

std::unique_ptr<detail::Executable> HostBackend::instantiate(std::shared_ptr<const detail::Plan> plan) {
  return std::make_unique<HostExecutable>(std::move(plan));
}

// Tasks borrow programs, plans and memory, which outlive them, so a worker never runs the destructor of one.

void HostBackend::launch(detail::QueueIndex queue, const detail::Launch& launch) {
  const auto& program = static_cast<const HostProgram&>(*launch.program);
  queues_.push(
      queue,
      [&program, queue, grid = launch.grid, arguments = std::vector(launch.arguments.begin(), launch.arguments.end())](
          const std::atomic<bool>& is_cancelled) { program.launch(queue, grid, arguments, is_cancelled); },
      program.cost(launch.grid));
}

void HostBackend::copy(detail::QueueIndex queue, detail::Place from, detail::Place to, u64 size_bytes) {
  queues_.push(
      queue,
      [source = pointer_to(from), target = pointer_to(to), size_bytes](const std::atomic<bool>&) {
        std::memcpy(target, source, size_bytes);
      },
      cost_of_copy(size_bytes));
}

void HostBackend::replay(detail::QueueIndex queue, detail::Executable& executable, std::span<const u64> words) {
  const auto& plan = static_cast<const HostExecutable&>(executable);
  queues_.push(
      queue,
      [&plan, queue, given = std::vector(words.begin(), words.end())](const std::atomic<bool>& is_cancelled) {
        plan.run(queue, given, is_cancelled);
      },
      plan.cost(words));
}

void HostBackend::stamp(detail::QueueIndex queue, detail::Place to) {
  queues_.push(
      queue,
      [place = pointer_to(to)](const std::atomic<bool>&) {
        const i64 now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
        std::memcpy(place, &now, sizeof(now));
      },
      Cost(0));
}

}  // namespace reprise::host
