#include "backends/host/host_backend.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace reprise::host {
namespace {

using detail::Address;

/// Mapped, not taken from the heap: a sanitizer's heap aborts on a request that it cannot meet.
class MappedMemory final : public detail::Memory {
 public:
  MappedMemory(detail::MemoryKind kind, u64 size) {
    void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
      throw Error(ErrorCode::out_of_memory, fmt::format("the system refused {} bytes of memory", size));
    }
    address = reinterpret_cast<Address>(start);
    host = kind == detail::MemoryKind::device ? nullptr : static_cast<std::byte*>(start);
    size_bytes = size;
  }
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;
  ~MappedMemory() override { ::munmap(reinterpret_cast<void*>(address), size_bytes); }
};

struct HostExecutable final : detail::Executable {
  std::shared_ptr<const detail::Plan> plan;
};

u32 read_u32(Address address) {
  u32 value = 0;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof(value));
  return value;
}

void run_launch(const detail::Program& program, detail::LaunchGrid grid, std::span<const u64> arguments,
                const std::atomic<bool>& is_cancelled) {
  const auto is_empty = [&] { return std::ranges::count(grid.counts, u64{0}) != 0; };
  if (!is_empty() && grid.count_address != 0)
    grid.counts[0] = std::min<u64>(grid.counts[0], read_u32(grid.count_address));
  if (!is_empty()) static_cast<const HostProgram&>(program).run(grid, arguments, is_cancelled);
}

/// One replay, with a table of its own. Running the steps in their order satisfies every `after`.
class Replay {
 public:
  Replay(const detail::Plan& plan, std::vector<u64> words, const std::atomic<bool>& is_cancelled)
      : table_(std::move(words)), is_cancelled_(is_cancelled) {
    table_.insert(table_.end(), plan.constants.begin(), plan.constants.end());
    table_.at(plan.table_address) = reinterpret_cast<Address>(table_.data());
  }

  void run(const std::vector<detail::PlanStep>& steps) {
    for (const detail::PlanStep& step : steps) std::visit([this](const auto& work) { this->run(work); }, step.work);
  }

 private:
  void run(const detail::PlanLaunch& launch) {
    if (is_cancelled_) return;
    for (const detail::PlanRange& range : launch.unwritten) {
      static_cast<const HostProgram&>(*launch.program).forget(table_[range.address], table_[range.size_bytes]);
    }
    detail::LaunchGrid grid{.unit = launch.unit,
                            .count_address = launch.count_address ? table_[*launch.count_address] : 0};
    std::ranges::transform(launch.counts, grid.counts.begin(), [&](detail::Slot slot) { return table_[slot]; });
    arguments_.clear();
    for (const detail::Slot slot : launch.arguments) arguments_.push_back(table_[slot]);
    run_launch(*launch.program, grid, arguments_, is_cancelled_);
  }

  void run(const detail::PlanLoop& loop) {
    run(loop.enter);
    while (!is_cancelled_ && read_u32(table_[loop.go_address]) != 0) {
      run(loop.body);
      run(loop.advance);
    }
  }

  std::vector<u64> table_;
  std::vector<u64> arguments_;
  const std::atomic<bool>& is_cancelled_;
};

}  // namespace

std::unique_ptr<detail::Memory> HostBackend::allocate(detail::MemoryKind kind, u64 size_bytes) {
  return std::make_unique<MappedMemory>(kind, size_bytes);
}

std::unique_ptr<detail::Executable> HostBackend::instantiate(std::shared_ptr<const detail::Plan> plan) {
  auto executable = std::make_unique<HostExecutable>();
  executable->plan = std::move(plan);
  return executable;
}

// Tasks borrow programs, plans and memory, which outlive them, so a worker never runs the destructor of one.

void HostBackend::launch(detail::QueueIndex queue, const detail::Launch& launch) {
  queues_.push(queue,
               [program = launch.program, grid = launch.grid,
                arguments = std::vector(launch.arguments.begin(), launch.arguments.end())](
                   const std::atomic<bool>& is_cancelled) { run_launch(*program, grid, arguments, is_cancelled); });
}

void HostBackend::copy(detail::QueueIndex queue, detail::Place from, detail::Place to, u64 size_bytes) {
  const auto* source = reinterpret_cast<const void*>(from.memory->address + from.offset_bytes);
  auto* destination = reinterpret_cast<void*>(to.memory->address + to.offset_bytes);
  queues_.push(queue, [=](const std::atomic<bool>&) { std::memcpy(destination, source, size_bytes); });
}

void HostBackend::replay(detail::QueueIndex queue, detail::Executable& executable, std::span<const u64> words) {
  const detail::Plan* plan = static_cast<HostExecutable&>(executable).plan.get();
  queues_.push(queue, [plan, given = std::vector(words.begin(), words.end())](const std::atomic<bool>& is_cancelled) {
    Replay(*plan, given, is_cancelled).run(plan->steps);
  });
}

void HostBackend::stamp(detail::QueueIndex queue, detail::Place to) {
  queues_.push(queue, [place = to.memory->host + to.offset_bytes](const std::atomic<bool>&) {
    const i64 now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    std::memcpy(place, &now, sizeof(now));
  });
}

u64 physical_memory_bytes() {
  return static_cast<u64>(::sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(::sysconf(_SC_PAGESIZE));
}

}  // namespace reprise::host
