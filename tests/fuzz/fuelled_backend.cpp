// Defines `backend_list`, which the linker then does not take from the library.

#include <algorithm>
#include <cstdio>
#include <map>

#include "backends/reference/interpreter.hpp"
#include "base/numbers.hpp"
#include "devices/backend_list.hpp"
#include "fuzz/targets.hpp"
#include "ir/builder.hpp"
#include "ir/op_classes.hpp"

namespace reprise {
namespace fuzz {
namespace {

using namespace detail;

constexpr u32 kTurnsOfOneInvocation = 16;
constexpr u32 kLaunchesOfOneReplay = 64;
constexpr u64 kMostSteps = 1U << 19U;

/// The allocations that are alive.
class Ledger {
 public:
  void set(Address address, u64 size_bytes) {
    const std::lock_guard lock(mutex_);
    sizes_[address] = size_bytes;
    if (size_bytes == 0) sizes_.erase(address);
  }
  bool holds(Address address, u64 count, u64 element_bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = sizes_.lower_bound(address);
    return found != sizes_.end() && address - found->first <= found->second &&
           count <= (found->second - (address - found->first)) / element_bytes;
  }

  std::atomic<u32> launches{0};

 private:
  std::mutex mutex_;
  std::map<Address, u64, std::greater<>> sizes_;
};

class ListedMemory final : public Memory {
 public:
  ListedMemory(std::unique_ptr<Memory> inner, std::shared_ptr<Ledger> ledger)
      : Memory(*inner), inner_(std::move(inner)), ledger_(std::move(ledger)) {
    ledger_->set(address, size_bytes);
  }
  ListedMemory(const ListedMemory&) = delete;
  ListedMemory& operator=(const ListedMemory&) = delete;
  ~ListedMemory() override { ledger_->set(address, 0); }

 private:
  std::unique_ptr<Memory> inner_;
  std::shared_ptr<Ledger> ledger_;
};

// Each loop counts its own turns, so that those who must meet at a barrier leave it together.
ir::Kernel with_short_loops(ir::Kernel kernel) {
  ir::walk(kernel.body, [&](ir::Instruction& loop) {
    if (!ir::is_loop(loop.op)) return;
    ir::Block body = std::exchange(loop.blocks[0], {});
    ir::Builder builder(kernel, loop.blocks[0]);
    const u32 turns = builder.new_variable(ScalarType::u32);
    const ir::ValueId taken = builder.load_variable(turns);
    builder.if_(builder.compare(ir::Op::less, builder.constant(ScalarType::u32, kTurnsOfOneInvocation), taken),
                [&] { builder.statement({.op = ir::Op::break_}); });
    builder.store_variable(turns, builder.binary(ir::Op::add, taken, builder.constant(ScalarType::u32, 1)));
    for (ir::Instruction& instruction : body) builder.append(std::move(instruction));
  });
  return kernel;
}

// Every kernel here is a stranger's or the runtime's own. One without checks was proved to need none, so the
// interpreter is to treat an access out of range as it would one that had escaped its check.
ir::Kernel held_to_bounds(ir::Kernel kernel) {
  kernel.options.bounds = Bounds::on;
  return kernel;
}

class FuelledProgram final : public host::HostProgram {
 public:
  FuelledProgram(const ir::Kernel& kernel, Variant variant, Ledger& ledger)
      : kernel_(kernel), program_(held_to_bounds(with_short_loops(kernel))), variant_(variant), ledger_(ledger) {
    const auto [x, y, z] = kernel.options.group_size;
    u64 steps = kernel.value_types.size() + kernel.variables.size();
    for (const ir::Memory& memory : kernel.memories) {
      if (memory.space == ir::Space::local) steps += u64{memory.count} * memory.element.size_bytes / 8;
    }
    is_brief_ = steps * x * y * z <= kMostSteps;
  }

  [[nodiscard]] host::Cost cost(const LaunchGrid& /*grid*/) const override { return host::Cost(0); }

  void run(QueueIndex queue, const LaunchGrid& grid, std::span<const u64> arguments,
           const std::atomic<bool>& is_cancelled) const override {
    if (variant_.use != Use::eager && ++ledger_.launches > kLaunchesOfOneReplay) {
      throw Error(ErrorCode::device_lost, "out of fuel");
    }
    check_buffers(arguments);
    if (!is_brief_) return;
    LaunchGrid few = grid;
    few.counts = {std::min<u64>(grid.counts[0], grid.unit == GridUnit::groups ? 2 : 40), 1, 1};
    try {
      program_.run(queue, few, arguments, is_cancelled);
    } catch (const std::exception& error) {
      report_finding(error.what());
    }
  }

 private:
  /// Loops' control kernels and joined kernels take a replay's table, which is no allocation, and holds its own
  /// address.
  [[nodiscard]] bool is_table(const Parameter& parameter, std::span<const u64> buffer) const {
    if (variant_.use == Use::eager || parameter.type != element_type_of<u64>()) return false;
    return std::ranges::count(std::span(reinterpret_cast<const u64*>(buffer[0]), buffer[1]), buffer[0]) > 0;
  }

  void check_buffers(std::span<const u64> arguments) const {
    for (const Parameter& parameter : kernel_.parameters) {
      const bool is_used_buffer = parameter.kind != Parameter::Kind::scalar && arguments[1] > 0;
      if (is_used_buffer && !ledger_.holds(arguments[0], arguments[1], parameter.type.size_bytes) &&
          !is_table(parameter, arguments)) {
        report_finding("a kernel was given memory that was never allocated");
      }
      arguments = arguments.subspan(ir::word_count(parameter));
    }
  }

  ir::Kernel kernel_;
  reference::InterpretedProgram program_;
  Variant variant_;
  Ledger& ledger_;
  bool is_brief_ = false;
};

DeviceInfo fuelled_info() {
  return {.name = kDeviceName,
          .memory_bytes = mebibytes(64),
          .max_buffer_bytes = mebibytes(1),
          .max_shared_bytes = 48 * 1024,
          .max_group_size = 1024,
          .subgroup_size = reference::kSubgroupSize,
          .compute_units = 1,
          .has_f64 = true};
}

class FuelledBackend final : public host::HostBackend {
 public:
  ~FuelledBackend() override { queues().shut_down(); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] ir::LoweringOptions lowering() const override { return {}; }
  std::unique_ptr<Memory> allocate(MemoryKind kind, u64 size_bytes) override {
    return std::make_unique<ListedMemory>(HostBackend::allocate(kind, size_bytes), ledger_);
  }
  std::shared_ptr<Program> compile(const ir::Kernel& kernel, Variant variant) override {
    return std::make_shared<FuelledProgram>(kernel, variant, *ledger_);
  }
  std::string source(const ir::Kernel& kernel) override { return kernel.name; }
  void replay(QueueIndex queue, Executable& executable, std::span<const u64> words) override {
    ledger_->launches = 0;
    HostBackend::replay(queue, executable, words);
  }

 private:
  DeviceInfo info_ = fuelled_info();
  std::shared_ptr<Ledger> ledger_ = std::make_shared<Ledger>();
};

}  // namespace

void report_finding(std::string_view what) {
  std::fprintf(stderr, "finding: %.*s\n", static_cast<int>(what.size()), what.data());
  std::abort();
}

}  // namespace fuzz

std::span<const detail::BackendEntry> detail::backend_list() {
  static constexpr BackendEntry kBackends[] = {
      {fuzz::kDeviceName, [] { return Discovery{.devices = {fuzz::fuelled_info()}}; },
       [](u32) -> std::unique_ptr<Backend> { return std::make_unique<fuzz::FuelledBackend>(); }}};
  return kBackends;
}

}  // namespace reprise
