#include "backends/cuda/kernel_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/cuda/prelude.hpp"
#include "backends/cuda/statements.hpp"
#include "base/errors.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/widen_halves.hpp"

namespace reprise::cuda {
namespace {

using detail::Use;
using ir::Op;

constexpr std::size_t kMaxNameLength = 100;
/// No larger array fits in a thread's registers.
constexpr u64 kRegisterArrayBytes = 1024;

// Each `Launch` mirrors `EagerHeader` or `ReplayedHeader`.
constexpr std::string_view kEagerLaunch = R"(
struct Launch {{
  u64 counts[3], count_address;
  u32 counts_groups, zero;
  u64 words[{0}];
}};
)";
constexpr std::string_view kEagerCounts = R"(  Triple counts = {launch.counts[0], launch.counts[1], launch.counts[2]};
  const u64 count_address = launch.count_address;
)";
constexpr std::string_view kReplayedLaunch = R"(
// Apart from the table's address, these are places in the table.
struct Launch {{
  u64 table, condition;
  u32 go_address, counts[3], count_address, counts_groups, zero, unused;
  u32 words[{0}];
}};
)";
constexpr std::string_view kReplayedCounts =
    R"(  // Whatever writes the table has ended before this launch starts, so it is read ahead of the wait.
  const u64* table = reinterpret_cast<const u64*>(global(launch.table));
  Triple counts = {table[launch.counts[0]], table[launch.counts[1]], table[launch.counts[2]]};
  const u64 count_address = launch.count_address == ~0u ? 0 : table[launch.count_address];
)";

constexpr std::string_view kEntry = R"(
extern "C" __global__ void __launch_bounds__(kGroupSize) {name}(const __grid_constant__ Launch launch) {{
  EarlierLaunches earlier(launch.zero);
{counts}  Arguments arguments;
{words}  if (count_address != 0) {{
    earlier.wait();
    counts.x = min(counts.x, u64(at<u32>(global(count_address))));
  }}
  const Triple groups = launch.counts_groups ? counts : Triple{{(counts.x + kSizeX - 1) / kSizeX,
      (counts.y + kSizeY - 1) / kSizeY, (counts.z + kSizeZ - 1) / kSizeZ}};
  const u64 total = groups.x * groups.y * groups.z;
  // Later launches wait only for this one, so it must not end before the earlier ones.
  if (total == 0) earlier.wait();
#pragma unroll 1
  for (u64 index = blockIdx.x; index < total; index += gridDim.x) {{
    Triple group = {{index, 0, 0}};
    if (index >= groups.x) {{
      const u64 row = index / groups.x;
      group.z = row < groups.y ? 0 : row / groups.y;
      group.y = row - group.z * groups.y;
      group.x = index - row * groups.x;
    }}
    {condition}invocation(earlier, arguments, group, groups{buffers});
{between_groups}  }}
{epilogue}}}
)";

constexpr std::string_view kSetCondition = R"(  if (threadIdx.x == 0) {
    cudaGraphSetConditional(launch.condition, at<u32>(global(table[launch.go_address])) != 0);
  }
)";

/// The suffix keeps it apart from keywords and CUDA's own functions.
std::string entry_name(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  std::string entry = !name.empty() && is_letter(name.front()) ? "" : "k";
  for (const char c : name.substr(0, kMaxNameLength)) entry += is_letter(c) || (c >= '0' && c <= '9') ? c : '_';
  return entry + "_kernel";
}

struct Usage {
  Usage(const ir::Kernel& kernel, bool disjoint) : is_used(kernel.memories.size()) {
    for (const ir::Memory& memory : kernel.memories) is_fixed.push_back(disjoint && memory.space == ir::Space::buffer);
    ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
      const Op op = instruction.op;
      if (ir::is_access(op)) {
        is_used[instruction.target] = true;
        if (op != Op::load) is_fixed[instruction.target] = false;
      }
      needs_whole_groups |= ir::is_group_operation(op) || ir::is_subgroup_operation(op);
    });
  }

  std::vector<bool> is_used;
  std::vector<bool> is_fixed;
  bool needs_whole_groups = false;
};

/// How an invocation comes by its memories.
struct Memories {
  Memories(const ir::Kernel& kernel, const Usage& usage) {
    for (u32 index = 0; index < kernel.memories.size(); ++index) {
      if (!usage.is_used[index]) continue;
      const ir::Memory& memory = kernel.memories[index];
      const std::string name = memory_name(kernel, index);
      const u64 size_bytes = std::max<u64>((u64{memory.count} * memory.element.size_bytes + 15) / 16 * 16, 16);
      if (memory.space == ir::Space::buffer) {
        parameters += fmt::format(",\n    {} {}", usage.is_fixed[index] ? "const u8*" : "u8*", name);
        words.push_back(ir::first_word(kernel, memory.parameter));
        arguments += fmt::format(", global(arguments.word{})", words.back());
      } else if (memory.space == ir::Space::shared) {
        arrays += fmt::format("  u8* const {} = shared_memory + {};\n", name, shared_bytes);
        shared_bytes += memory.count == 0 ? 0 : static_cast<u32>(size_bytes);
      } else if (size_bytes <= kRegisterArrayBytes) {
        // To the compiler an unwritten element is undefined, and could pass a bounds check with any value.
        arrays += fmt::format("  alignas(16) u8 {}[{}] = {{}};\n", name, size_bytes);
      } else {
        arrays += fmt::format("  alignas(16) u8 {0}[{1}];\n  asm volatile(\"\" :: \"l\"({0}) : \"memory\");\n", name,
                              size_bytes);
      }
    }
  }

  std::string parameters;
  std::string arguments;
  std::string arrays;
  std::vector<u32> words;
  u32 shared_bytes = 0;
};

/// Leaves out the invocations past a count of threads.
std::string in_range_condition(GroupSize size) {
  std::string tests;
  const auto test = [&](char axis, u32 length) {
    if (length == 1) return;
    tests += fmt::format("{0}group.{1} * {2} + local_id().{1} < counts.{1}", tests.empty() ? "" : " && ", axis, length);
  };
  test('x', size.x);
  test('y', size.y);
  test('z', size.z);
  return tests.empty() ? "" : "if (launch.counts_groups || (" + tests + "))\n      ";
}

}  // namespace

KernelSource generate(const ir::Kernel& lowered, detail::Variant variant, Architecture target) {
  const u32 word_count = ir::first_word(lowered, lowered.parameters.size());
  if (word_count > kMaxArgumentWords) {
    throw detail::bad_argument(fmt::format("kernel \"{}\"", lowered.name), "its arguments",
                               fmt::format("at most {} words of 8 bytes, two for each buffer", kMaxArgumentWords),
                               std::to_string(word_count), ErrorCode::too_large);
  }
  ir::Kernel kernel = lowered;
  ir::widen_halves(kernel);
  const Usage usage(kernel, variant.disjoint);
  const Memories memories(kernel, usage);
  Statements statements = statements_of(kernel, usage.is_fixed, target);
  statements.words.insert(memories.words.begin(), memories.words.end());
  const GroupSize size = kernel.options.group_size;
  const bool is_eager = variant.use == Use::eager;
  const u32 array_words = std::max(word_count, 1U);
  const std::string name = entry_name(kernel.name);

  std::string code = "\nstruct Triple { u64 x, y, z; };\n";
  code += is_eager ? fmt::format(kEagerLaunch, array_words) : fmt::format(kReplayedLaunch, array_words);
  std::string members;
  std::string words;
  for (const u32 word : statements.words) {
    members += fmt::format(" u64 word{};", word);
    const std::string given = fmt::format("launch.words[{}]", word);
    words += fmt::format("  arguments.word{} = {};\n", word, is_eager ? given : "table[" + given + "]");
  }
  code += fmt::format("struct Arguments {{{} }};\n", members);
  if (memories.arrays.find("shared_memory") != std::string::npos) {
    code += "extern __shared__ __align__(16) u8 shared_memory[];\n";
  }
  code += fmt::format(
      "\nINLINE void invocation(EarlierLaunches& earlier, const Arguments& arguments, Triple group, Triple groups{}) "
      "{{\n{}{}}}\n",
      memories.parameters, memories.arrays, statements.text);
  code += fmt::format(
      kEntry, fmt::arg("name", name), fmt::arg("counts", is_eager ? kEagerCounts : kReplayedCounts),
      fmt::arg("words", words), fmt::arg("condition", usage.needs_whole_groups ? "" : in_range_condition(size)),
      fmt::arg("buffers", memories.arguments),
      fmt::arg("between_groups",
               memories.shared_bytes == 0 ? "" : "    if (index + gridDim.x < total) __syncthreads();\n"),
      fmt::arg("epilogue", variant.use == Use::loop_control ? kSetCondition : ""));

  const bool may_contract = kernel.options.math != Math::strict;
  const std::string head = fmt::format(
      "// Compiled for sm_{}{}.\nconstexpr unsigned kSizeX = {}, kSizeY = {}, kSizeZ = {}, kGroupSize = {};\n", target,
      may_contract ? "" : " with -fmad=false", size.x, size.y, size.z, size.x * size.y * size.z);
  return {{head + prelude_for(code) + code, name, may_contract}, memories.shared_bytes};
}

}  // namespace reprise::cuda
