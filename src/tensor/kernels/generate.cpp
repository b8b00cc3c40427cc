#include "tensor/kernels/generate.hpp"

#include <algorithm>
#include <array>

#include "tensor/kernels/evaluator.hpp"
#include "tensor/kernels/op_code.hpp"
#include "tensor/kernels/row_kernel.hpp"

namespace reprise::lazy {
namespace {

using lang::AnyVal;
using lang::AnyVals;

constexpr std::size_t kMostNamedOps = 6;
// A subgroup's accesses then fill their cache sectors along both axes.
constexpr GroupSize kTile{8, 32};

void trace_tile(const SpecArguments& arguments) {
  const KernelSpec& spec = arguments.spec;
  AnyVals coordinates = arguments.unravel(invocation_id("global_id", spec.index_type, 2), 0, spec.sizes.size() - 2);
  coordinates.push_back(invocation_id("global_id", spec.index_type, 1));
  coordinates.push_back(invocation_id("global_id", spec.index_type) * spec.lanes);
  Evaluator(arguments, coordinates, spec.lanes).store_all(spec.stores);
}

void trace_points(const SpecArguments& arguments) {
  const KernelSpec& spec = arguments.spec;
  const AnyVal chunks = arguments.count(0, spec.sizes.size()) / spec.lanes;
  const AnyVal apart = (chunks + (spec.team.turns - 1)) / spec.team.turns;
  AnyVal chunk = invocation_id("global_id", spec.index_type);
  std::vector<Evaluator> turns;
  turns.reserve(spec.team.turns);
  for (u32 turn = 0; turn < spec.team.turns; ++turn) {
    // Past the end an invocation repeats a chunk of its own, which needs no guard and races with nothing.
    if (turn > 0) chunk = select(chunk + apart < chunks, chunk + apart, chunk);
    turns.emplace_back(arguments, arguments.unravel(chunk * spec.lanes, 0, spec.sizes.size()), spec.lanes);
    for (const KernelSpec::Store& store : spec.stores) turns.back().value(store.term);
  }
  for (Evaluator& turn : turns) turn.store_all(spec.stores);
}

}  // namespace

std::string name_of(std::span<const KernelSpec* const> specs) {
  std::vector<std::string_view> names;
  const auto add = [&](std::string_view name) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  };
  for (const KernelSpec* spec : specs) {
    for (const KernelSpec::Term& term : spec->terms) {
      if (term.code != OpCode::copy) add(row_of(term.code).name);
    }
    if (!spec->stores.empty() && spec->stores.front().kind == KernelSpec::StoreKind::scatter) add("scatter");
  }
  if (names.empty()) add("copy");
  std::string name = "tensor";
  for (const std::string_view op : std::span(names).first(std::min(names.size(), kMostNamedOps))) (name += '_') += op;
  return name;
}

KernelOptions fused_options() {
  // Every index follows from shapes that were checked, but for those that the code checks itself. Strict arithmetic
  // makes an elementwise result the same whatever it is fused with.
  return {.bounds = Bounds::off, .math = Math::strict};
}

AnyKernel generate(const KernelSpec& spec) {
  KernelOptions options = fused_options();
  if (spec.column_axes > 0) options.group_size.x = spec.team.members * spec.team.rows_in_group;
  if (spec.is_tiled) options.group_size = kTile;
  const auto body = [&] {
    const SpecArguments arguments(spec, 0);
    if (spec.column_axes > 0) return RowKernel(arguments).trace(spec.stores);
    return spec.is_tiled ? trace_tile(arguments) : trace_points(arguments);
  };
  return detail::trace::kernel(name_of(std::array{&spec}), spec.parameters, options, body, {});
}

}  // namespace reprise::lazy
