#include "tensor/planning/dot_step.hpp"

#include <algorithm>
#include <bit>

#include "tensor/kernels/dot_kernel.hpp"
#include "tensor/planning/describe.hpp"
#include "tensor/planning/dots.hpp"

namespace reprise::lazy {
namespace {

struct Bound {
  Description description;
  /// For a part: the end of its groups.
  Size end = 0;
};

Bound describe_vector(const StepContext& context, Task& task, DotSpec& spec) {
  Cluster& vector = *task.vector;
  if (!vector.has_columns()) {
    vector.is_column[0] = true;
    for (Store& store : vector.stores) store.is_per_column = true;
  }
  const u32 lanes = dot_lanes(vector.terms[task.vector_term].result_type);
  const i64 chunks = magnitude(vector.sizes[0] / lanes, spec.subgroup_size, kLargestDotGroup * kMostDotTurns);
  const i64 members = std::min(chunks, kLargestDotGroup);
  Description description(context, std::move(vector), lanes);
  spec.vector = std::exchange(description.spec, {});
  spec.vector.team = {
      .members = static_cast<u32>(members), .turns = static_cast<u32>(chunks / members), .holds_row = true};
  spec.vector_term = description.term(task.vector_term);
  return {std::move(description)};
}

/// In the order that a description gives them.
std::vector<u32> dots_of(const Cluster& body) {
  std::vector<u32> dots;
  for (u32 term = 0; term < body.terms.size(); ++term) {
    if (body.terms[term].kind == TermKind::dot) dots.push_back(term);
  }
  std::ranges::stable_sort(dots, {}, [&](u32 term) { return body.terms[term].order; });
  return dots;
}

Bound describe_part(const StepContext& context, Cluster body, const Size& first_group, i64 least_groups,
                    DotSpec& spec) {
  const DeviceInfo& device = context.device.info();
  body.simplify_axes();
  const std::vector<u32> dots = dots_of(body);
  DotSpec::Part& part = spec.parts.emplace_back();
  std::size_t first_axis = 0;
  if (std::optional<Pairing> pairing = find_pairing(body, dots)) {
    std::vector<std::size_t> order{pairing->axis};
    for (std::size_t axis = 0; axis < body.sizes.size(); ++axis) {
      if (axis != pairing->axis) order.push_back(axis);
    }
    body.reorder(order);
    part.twins = std::move(pairing->twins);
    first_axis = 1;
  }
  if (body.sizes.size() == first_axis) body.add_columns(Sizes{1});

  const Size length = body.sizes.back();
  const Size outer = product(std::span(body.sizes).subspan(first_axis, body.sizes.size() - first_axis - 1));
  // More loads share each load of the vector among more rows.
  const i64 loads = device.preferred_loads_in_flight / (spec.vector.team.turns * std::ssize(dots));
  i64 points = std::min<i64>(std::bit_floor(static_cast<u32>(std::max<i64>(loads, 1))),
                             std::max(spec.vector.team.members / 2, 1U));
  while (points > 1 && (length < points || outer * length < points * least_groups)) points /= 2;
  part.points = static_cast<u32>(points);

  Description description(context, std::move(body), 1);
  part.work = std::exchange(description.spec, {});
  return {std::move(description), first_group + outer * ceil_div(length, points)};
}

}  // namespace

Step dot_step(const StepContext& context, Task task) {
  const DeviceInfo& device = context.device.info();
  DotSpec spec{.subgroup_size = device.subgroup_size};
  std::vector<Bound> bound{describe_vector(context, task, spec)};
  task.siblings.insert(task.siblings.begin(), std::move(*task.body));
  // A small launch is spread over the whole device.
  const i64 least_groups = device.kind == DeviceKind::software ? 1 : device.compute_units / std::ssize(task.siblings);
  for (Cluster& body : task.siblings)
    bound.push_back(describe_part(context, std::move(body), bound.back().end, least_groups, spec));
  const AnyKernel kernel = context.kernels.find(key_of(spec), [&] { return generate(spec); }, context.compiles);
  return [kernel, bound = std::move(bound)](const Issuer& issuer) {
    std::vector<Argument> arguments;
    for (const Bound& each : bound) {
      each.description.append_arguments(issuer, arguments);
      if (&each != &bound.front()) arguments.emplace_back(AnyScalar(issuer.size(each.end)));
    }
    issuer.stream.launch(kernel, groups(issuer.size(bound.back().end)), arguments);
  };
}

}  // namespace reprise::lazy
