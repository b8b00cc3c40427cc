// A group loads a few rows of a matrix whole, before anything else, so that they arrive while the vector is computed:
// on some devices, even while the launch before this one still runs.

#include "tensor/kernels/dot_kernel.hpp"

#include <reprise/lang/group.hpp>

#include <algorithm>

#include "ir/types.hpp"
#include "primitives/matmul/lanes.hpp"
#include "tensor/kernels/generate.hpp"
#include "tensor/kernels/op_code.hpp"
#include "tensor/kernels/row_kernel.hpp"

namespace reprise::lazy {
namespace {

using lang::AnySpan;
using lang::AnyVal;
using lang::AnyVals;

bool has_loads(const KernelSpec& spec) {
  return std::ranges::find(spec.terms, TermKind::load, &KernelSpec::Term::kind) != spec.terms.end();
}

/// What one group does for its points.
class PartKernel {
 public:
  PartKernel(const DotSpec& spec, const DotSpec::Part& part, u32 first_parameter, const AnyVal& group)
      : spec_(spec),
        part_(part),
        work_(part.work),
        arguments_(work_, first_parameter),
        sum_type_(accumulator_for(spec.vector.terms[spec.vector_term].result_type)) {
    for (u32 term = 0; term < work_.terms.size(); ++term) {
      if (work_.terms[term].kind == TermKind::dot) dots_.push_back(term);
    }
    length_ = arguments_.number(work_.sizes.back());
    const std::size_t first_axis = part.twins.empty() ? 0 : 1;
    AnyVal run = group.to(work_.index_type);
    if (const std::size_t last_axis = work_.sizes.size() - 1; first_axis < last_axis) {
      const AnyVal runs = ceil_div(length_, part.points);
      const AnyVal outer = run / runs;
      outer_ = arguments_.unravel(outer, first_axis, last_axis);
      run = run - outer * runs;
    }
    first_ = run * part.points;
  }

  void trace(RowKernel& vector, const RowKernel::Stores& vector_stores) const {
    const std::vector<AnyVals> rows = load_rows(vector.held());
    const AnyVal self = local_id();
    const AnyVal point = self % part_.points;
    const AnyVal side = self / part_.points % 2;
    const u32 sides = part_.twins.empty() ? 1 : 2;
    Evaluator own = evaluator_at(side, point);
    if (has_loads(work_)) when(self < part_.points * sides, [&] { own.prefetch(); });
    // All groups read one vector, and would crowd the few lines of the cache that have it.
    const auto prefetch_vector = [&] {
      for (const RowKernel::Chunk& chunk : vector.held()) chunk.evaluator.prefetch();
    };
    if (has_loads(spec_.vector)) when(AnyVal(group_id()) == 0, prefetch_vector);
    for (RowKernel::Chunk& chunk : vector.held()) chunk.evaluator.load_all();
    compute_all_but_dots(own);
    vector.trace(vector_stores);
    const AnySpan shares = share(multiply(rows, vector.held()));

    when((self < part_.points * sides) & (point.to(work_.index_type) < length_ - first_), [&] {
      for (u32 dot = 0; dot < dots_.size(); ++dot) {
        const AnyVal twin = part_.twins.empty() ? dot : select(side == 0, AnyVal(dot).to<u32>(), part_.twins[dot]);
        own.set(dots_[dot], total_of(shares, point * dots_.size() + twin));
      }
      own.store_all(work_.stores);
    });
  }

 private:
  [[nodiscard]] u32 subgroups() const { return spec_.vector.team.members / spec_.subgroup_size; }

  /// A point past the end repeats the last.
  [[nodiscard]] Evaluator evaluator_at(const AnyVal& side, const AnyVal& point) const {
    AnyVals coordinates = outer_;
    if (!part_.twins.empty()) coordinates.insert(coordinates.begin(), side.to(work_.index_type));
    coordinates.push_back(min(first_ + point.to(work_.index_type), length_ - 1));
    return {arguments_, std::move(coordinates), 1};
  }

  /// This invocation's chunks of the row of each point and dot.
  [[nodiscard]] std::vector<AnyVals> load_rows(std::span<const RowKernel::Chunk> chunks) const {
    std::vector<AnyVals> rows;
    for (u32 point = 0; point < part_.points; ++point) {
      Evaluator at = evaluator_at(0, point);
      for (const u32 dot : dots_) {
        const KernelSpec::Access& access = work_.terms[dot].access;
        const AnySpan matrix = arguments_.buffer(access.parameter).eager();
        AnyVals& row = rows.emplace_back();
        for (const RowKernel::Chunk& chunk : chunks) {
          const AnyVal index = plus(at.index(access.index), chunk.column.to(work_.index_type));
          for (const AnyVal& element : matrix.load_wide(index, spec_.vector.lanes)) row.push_back(element);
        }
      }
    }
    return rows;
  }

  /// Their loads are then in flight together with the vector's.
  void compute_all_but_dots(Evaluator& evaluator) const {
    std::vector<bool> follows_dot;
    for (const KernelSpec::Term& term : work_.terms) {
      follows_dot.push_back(term.kind == TermKind::dot ||
                            std::ranges::any_of(term.inputs, [&](u32 input) { return follows_dot[input]; }));
      if (!follows_dot.back()) evaluator.value(static_cast<u32>(follows_dot.size() - 1));
    }
  }

  [[nodiscard]] AnyVals multiply(const std::vector<AnyVals>& rows, std::span<RowKernel::Chunk> chunks) const {
    const u32 lanes = spec_.vector.lanes;
    AnyVals sums(rows.size(), AnyVal(0).to(sum_type_));
    for (std::size_t turn = 0; turn < chunks.size(); ++turn) {
      AnyVals factors = chunks[turn].evaluator.value(spec_.vector_term);
      factors.resize(lanes, factors.front());
      for (AnyVal& factor : factors) factor = factor.to(sum_type_);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        AnyVal sum = sums[row];
        for (u32 lane = 0; lane < lanes; ++lane) {
          const AnyVal element = rows[row][turn * lanes + lane].to(sum_type_);
          sum = sum + lang::apply("fusable_multiply", {factors[lane], element});
        }
        sums[row] = select(chunks[turn].exists, sum, sums[row]);
      }
    }
    return sums;
  }

  /// Each subgroup's share of each sum, for the whole group to read.
  [[nodiscard]] AnySpan share(AnyVals sums) const {
    const AnySpan shares = AnySpan::shared(sum_type_, sums.size() * subgroups());
    const primitives::DealtSums dealt = primitives::deal_sums(std::move(sums), 1, spec_.subgroup_size);
    when(dealt.is_owner, [&] {
      for (u32 row = 0; row < dealt.sums.size(); ++row) {
        shares.store(AnyVal(subgroup_id()) + (dealt.first + row) * subgroups(), dealt.sums[row]);
      }
    });
    barrier();
    return shares;
  }

  [[nodiscard]] AnyVal total_of(const AnySpan& shares, const AnyVal& row) const {
    const u32 run = std::min(subgroups(), 16 / ir::size_bytes(sum_type_));
    AnyVals runs;
    for (u32 first = 0; first < subgroups(); first += run) {
      runs.push_back(fold_all(Fold::add, shares.load_wide(row * subgroups() + first, run)));
    }
    return fold_all(Fold::add, runs);
  }

  const DotSpec& spec_;
  const DotSpec::Part& part_;
  const KernelSpec& work_;
  SpecArguments arguments_;
  ScalarType sum_type_;
  std::vector<u32> dots_;
  AnyVals outer_;
  AnyVal first_;
  AnyVal length_;
};

void trace_parts_from(const DotSpec& spec, std::size_t index, u32 first_parameter, const AnyVal& first_group) {
  const DotSpec::Part& part = spec.parts[index];
  const AnyVal group = group_id();
  const auto own = [&] {
    const SpecArguments arguments(spec.vector, 0);
    RowKernel vector(arguments);
    PartKernel(spec, part, first_parameter, group - first_group)
        .trace(vector, index == 0 ? spec.vector.stores : RowKernel::Stores());
  };
  if (index + 1 == spec.parts.size()) return own();
  const auto end_parameter = static_cast<u32>(first_parameter + part.work.parameters.size());
  const AnyVal end = lang::scalar_parameter(end_parameter).to<u32>();
  when(group < end, own, [&] { trace_parts_from(spec, index + 1, end_parameter + 1, end); });
}

}  // namespace

std::string key_of(const DotSpec& spec) {
  std::string key = "dots";
  const auto put = [&](u64 number) { (key += std::to_string(number)) += ' '; };
  const auto put_spec = [&](const KernelSpec& each) {
    const std::string text = key_of(each);
    put(text.size());
    key += text;
  };
  put(spec.vector_term);
  put(spec.subgroup_size);
  put_spec(spec.vector);
  for (const DotSpec::Part& part : spec.parts) {
    put(part.points);
    put(part.twins.size());
    for (const u32 twin : part.twins) put(twin);
    put_spec(part.work);
  }
  return key;
}

AnyKernel generate(const DotSpec& spec) {
  std::vector<Parameter> parameters = spec.vector.parameters;
  std::vector<const KernelSpec*> specs;
  for (const DotSpec::Part& part : spec.parts) {
    parameters.insert(parameters.end(), part.work.parameters.begin(), part.work.parameters.end());
    parameters.push_back({Parameter::Kind::scalar, ir::element_type(ScalarType::i64)});
    specs.push_back(&part.work);
  }
  specs.push_back(&spec.vector);
  KernelOptions options = fused_options();
  options.group_size.x = spec.vector.team.members;
  const auto body = [&] { trace_parts_from(spec, 0, static_cast<u32>(spec.vector.parameters.size()), 0); };
  return detail::trace::kernel(name_of(specs), parameters, options, body, {});
}

}  // namespace reprise::lazy
