#include "backends/cuda/kernel_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/cuda/contraction.hpp"
#include "backends/cuda/prelude.hpp"
#include "backends/cuda/statements.hpp"
#include "backends/cuda/tiles/bulk_copies.hpp"
#include "backends/cuda/tiles/bulk_engine.hpp"
#include "backends/cuda/tiles/natives.hpp"
#include "backends/cuda/tiles/tensor_cores.hpp"
#include "base/errors.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/fuse_multiply_add.hpp"
#include "ir/passes/hide_halves.hpp"
#include "ir/passes/hide_loop_starts.hpp"
#include "ir/passes/widen_halves.hpp"
#include "ir/tiles.hpp"

namespace reprise::cuda {
namespace {

using detail::Use;

constexpr std::size_t kMaxNameLength = 100;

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
  u32 go_address, counts[3], count_address, counts_groups, zero, loads_early;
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
struct Triple {{ u64 x, y, z; }};
extern __shared__ __align__({shared_alignment}) u8 shared_memory[];

extern "C" __global__ void __launch_bounds__(kGroupSize{least_blocks}) {name}(const __grid_constant__ Launch launch) {{
  EarlierLaunches earlier(launch.zero);
{counts}{arguments}{start_copies}
  const auto invocation = [&](Triple group, Triple groups) {{
{invocation}  }};

  if (count_address != 0) {{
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
    {condition}invocation(group, groups);
{end_copies}{between_groups}  }}
{epilogue}}}
)";

// A copy that a kernel never awaited must not land in the next group's arrays.
constexpr std::string_view kEndCopies = "    asm volatile(\"cp.async.wait_all;\" ::: \"memory\");\n";
constexpr std::string_view kBetweenGroups = "    if (index + gridDim.x < total) __syncthreads();\n";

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

bool needs_whole_groups(const ir::Kernel& kernel) {
  bool needs = false;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    needs |= ir::is_group_operation(instruction.op) || ir::is_subgroup_operation(instruction.op);
  });
  return needs;
}

/// Unless it is told that one block on a multiprocessor will do, ptxas saves registers by waiting for some loads before
/// it starts the others.
bool loads_eagerly(const ir::Kernel& kernel) {
  return contains(kernel.body,
                  [](const ir::Instruction& it) { return it.op == ir::Op::load && it.immediate == ir::kIsEager; });
}

/// The second bound of the launch. Early loads cannot move, so there ptxas saves registers by unpacking them later.
std::string least_blocks(const ir::Kernel& kernel, const Statements& statements) {
  constexpr u32 kRegisters = 65536;
  constexpr u32 kRegistersForEachLoad = 8;
  constexpr u32 kLeastRegisters = 64;
  if (statements.early_loads == 0) return loads_eagerly(kernel) ? ", 1" : "";
  const GroupSize size = kernel.options.group_size;
  const u32 registers = std::max(statements.early_loads * kRegistersForEachLoad, kLeastRegisters);
  return fmt::format(", {}", std::clamp(kRegisters / registers / (size.x * size.y * size.z), 1U, 16U));
}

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
  return tests.empty() ? "" : "if (launch.counts_groups || (" + tests + ")) ";
}

}  // namespace

KernelSource generate(const ir::Kernel& lowered, detail::Variant variant, Architecture target, Replays replays,
                      WarpGroups warp_groups) {
  const u32 word_count = ir::first_word(lowered, lowered.parameters.size());
  if (word_count > kMaxArgumentWords) {
    throw detail::bad_argument(fmt::format("kernel \"{}\"", lowered.name), "its arguments",
                               fmt::format("at most {} words of 8 bytes, two for each buffer", kMaxArgumentWords),
                               std::to_string(word_count), ErrorCode::too_large);
  }
  ir::Kernel kernel = lowered;
  lower_tiles(kernel, target, variant.disjoint ? warp_groups : std::min(warp_groups, WarpGroups::on));
  if (has_fixed_contraction(kernel) || kernel.options.math == Math::strict) ir::fuse_multiply_add(kernel);
  ir::widen_halves(kernel);
  ir::hide_halves(kernel);
  ir::hide_counter_starts(kernel);
  const Statements statements = statements_of(kernel, variant, target);
  const GroupSize size = kernel.options.group_size;
  const bool is_eager = variant.use == Use::eager;
  const bool sets_condition = variant.use == Use::loop_control && replays == Replays::as_graphs;
  const bool is_card_specific = uses_warp_groups(kernel);
  const bool copies =
      contains(kernel.body, [](const ir::Instruction& it) { return is_native(it, Native::Kind::copy); });
  const BulkEngine bulk = bulk_engine(count_source_maps(kernel), statements.shared_bytes, size.x * size.y * size.z);
  const u32 array_words = std::max(word_count, 1U);
  const std::string name = entry_name(kernel.name);
  const std::string code =
      bulk.definitions +
      (is_eager ? fmt::format(kEagerLaunch, array_words) : fmt::format(kReplayedLaunch, array_words)) +
      fmt::format(kEntry, fmt::arg("name", name), fmt::arg("counts", is_eager ? kEagerCounts : kReplayedCounts),
                  fmt::arg("arguments", statements.arguments), fmt::arg("invocation", statements.invocation),
                  fmt::arg("condition", needs_whole_groups(lowered) ? "" : in_range_condition(size)),
                  fmt::arg("shared_alignment", is_card_specific ? ir::kTileAlignmentBytes : 16),
                  fmt::arg("least_blocks", least_blocks(kernel, statements)), fmt::arg("start_copies", bulk.start),
                  fmt::arg("end_copies", bulk.after_group + std::string(copies ? kEndCopies : "")),
                  fmt::arg("between_groups", statements.shared_bytes == 0 ? "" : kBetweenGroups),
                  fmt::arg("epilogue", sets_condition ? kSetCondition : ""));

  const bool may_contract = kernel.options.math != Math::strict;
  const std::string head = fmt::format(
      "// Compiled for sm_{}{}{}.\nconstexpr unsigned kSizeX = {}, kSizeY = {}, kSizeZ = {}, kGroupSize = {};\n",
      target, is_card_specific ? "a" : "", may_contract ? "" : " with -fmad=false", size.x, size.y, size.z,
      size.x * size.y * size.z);
  return {{head + prelude_for(code) + code, name, may_contract, is_card_specific},
          bulk.shared_bytes,
          statements.early_buffers};
}

}  // namespace reprise::cuda
