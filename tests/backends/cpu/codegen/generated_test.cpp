#include "backends/cpu/codegen/generated_test.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/jit/compiler.hpp"
#include "backends/reference/interpreter.hpp"
#include "base/numbers.hpp"
#include "ir/printer.hpp"
#include "ir/traced.hpp"

namespace reprise::test {
namespace {

using cpu::InstructionSet;
using cpu::LlvmLibrary;

constexpr u64 kFenceBytes = u64{1} << 20U;
constexpr u64 kPageBytes = 4096;

/// The code that is shaped for NEON runs here on AVX2, which has all that it assumes.
std::optional<cpu::Processor> processor_for(InstructionSet wanted) {
  cpu::Processor host = cpu::host_processor(LlvmLibrary::load());
  if (host.instructions == wanted) return host;
  if (host.instructions == InstructionSet::neon) return std::nullopt;
  const cpu::Processor less =
      cpu::x86_processor(host.triple, host.name, host.features, wanted == InstructionSet::sse ? "avx2" : "avx512");
  const bool suits = less.instructions == (wanted == InstructionSet::neon ? InstructionSet::avx2 : wanted);
  return suits ? std::optional(less) : std::nullopt;
}

/// Adds the words of a fault's report, and gives whether `run` filled it.
bool reports_fault(std::vector<u64> words, detail::FunctionRef<void(const std::vector<u64>&)> run) {
  u32 claim = 0;
  std::array<u64, ir::kReportWords> report{};
  words.insert(words.end(), {reinterpret_cast<u64>(&claim), 1, reinterpret_cast<u64>(report.data()), report.size(), 1});
  run(words);
  return report[ir::kReportSite] != 0;
}

}  // namespace

ir::Kernel traced_kernel(KernelBody body, const KernelOptions& options) {
  return traced([&](In in, Out out, Word a, Word b) { body(in, out, a, b); }, options).ir;
}

FencedMemory::FencedMemory(u64 size_bytes) : size_bytes_(detail::round_up(size_bytes, kPageBytes)) {
  void* all =
      ::mmap(nullptr, size_bytes_ + 2 * kFenceBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (all == MAP_FAILED) throw std::bad_alloc();
  start_ = static_cast<std::byte*>(all) + kFenceBytes;
  if (::mprotect(start_, size_bytes_, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
}

FencedMemory::~FencedMemory() {
  ::munmap(static_cast<std::byte*>(start_) - kFenceBytes, size_bytes_ + 2 * kFenceBytes);
}

CompiledKernel::CompiledKernel(const ir::Kernel& kernel, InstructionSet instructions)
    : kernel_(kernel),
      module_(cpu::generate(ir::lower(kernel, {}).kernel, {instructions, LlvmLibrary::load().major}, true)),
      code_(LlvmLibrary::load(),
            cpu::Compiler(LlvmLibrary::load(), *processor_for(instructions), {"", 0}).compile(module_.text)) {}

bool CompiledKernel::faults(const detail::LaunchGrid& grid, std::vector<u64> words) const {
  const auto [x, y, z] = kernel_.options.group_size;
  const std::array<u64, 3> sizes{x, y, z};
  const std::atomic<bool> is_cancelled = false;
  cpu::LaunchFrame frame{.is_cancelled = &is_cancelled};
  u64 groups = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    frame.threads[axis] = grid.counts[axis] * (grid.unit == detail::GridUnit::groups ? sizes[axis] : 1);
    frame.groups[axis] = (frame.threads[axis] + sizes[axis] - 1) / sizes[axis];
    groups *= frame.groups[axis];
  }
  const FencedMemory scratch(module_.scratch_bytes);
  std::ranges::fill(scratch.as<u8>(), 0xa5);
  return reports_fault(std::move(words), [&](const std::vector<u64>& all) {
    // Ranges that start and end inside rows.
    for (u64 first = 0, count = 1; first < groups; first += count, count *= 3)
      code_.entry()(all.data(), &frame, first, std::min(first + count, groups), scratch.as<u8>().data());
  });
}

testing::AssertionResult CompiledKernel::agrees(const detail::LaunchGrid& grid, u32 a, u32 b) const {
  const FencedMemory in(kElements * sizeof(u32));
  const FencedMemory expected(kElements * sizeof(u32));
  const FencedMemory received(kElements * sizeof(u32));
  for (u32 index = 0; index < kElements; ++index) in.as<u32>()[index] = (index + 1) * 2654435761U;
  const auto words = [&](const FencedMemory& out) {
    return std::vector<u64>{in.address(), kElements, out.address(), kElements, a, b};
  };
  const bool should_fault = reports_fault(words(expected), [&](const std::vector<u64>& all) {
    reference::InterpretedProgram(ir::lower(kernel_, {.optimise = false}).kernel).run(0, grid, all, false);
  });

  testing::AssertionResult failure = testing::AssertionFailure()
                                     << "with a = " << a << " and b = " << b << ", expected ";
  if (faults(grid, words(received)) != should_fault)
    return failure << (should_fault ? "a" : "no") << " fault\n" << ir::print(kernel_);
  const std::span<u32> wanted = expected.as<u32>();
  const auto [at, got] = std::ranges::mismatch(wanted, received.as<u32>());
  if (should_fault || at == wanted.end()) return testing::AssertionSuccess();
  return failure << *at << " at " << at - wanted.begin() << ", received " << *got << '\n' << ir::print(kernel_);
}

void Generated::SetUp() {
  try {
    if (!processor_for(GetParam())) GTEST_SKIP() << "this processor lacks " << to_string(GetParam());
  } catch (const Error& error) {
    if (std::getenv("CI") != nullptr) throw;
    GTEST_SKIP() << error.what();
  }
}

INSTANTIATE_TEST_SUITE_P(, Generated,
                         testing::Values(InstructionSet::sse, InstructionSet::avx2, InstructionSet::avx512,
                                         InstructionSet::neon),
                         [](const testing::TestParamInfo<InstructionSet>& instance) {
                           std::string name(to_string(instance.param));
                           std::erase(name, '-');
                           return name;
                         });

}  // namespace reprise::test
